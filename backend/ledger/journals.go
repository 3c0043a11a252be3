package ledger

import (
	"context"
	"fmt"
	"time"
)

// retiredFor is how long the database remembers that a journal was retired, in case Redis goes back to a list that has it.
const retiredFor = 7 * 24 * time.Hour

// Journals names the node of each journal that may hold orders, by the journal's id.
func (l *Ledger) Journals(ctx context.Context) (map[string]string, error) {
	nodes := map[string]string{}
	_, err := collect(ctx, l.session, func(row scanner, id *string) error {
		var node string
		err := row.Scan(id, &node)
		nodes[*id] = node
		return err
	}, "SELECT id, node FROM flashgate_journals WHERE retired_at IS NULL")
	return nodes, err
}

// ListJournal adds a journal, unless it has been retired, which it then reports.
func (l *Ledger) ListJournal(ctx context.Context, id, node string) (retired bool, err error) {
	err = l.transact(ctx, func(tx session) error {
		if err := tx.addJournal(ctx, id, node); err != nil {
			return err
		}
		return tx.row(ctx, "SELECT retired_at IS NOT NULL FROM flashgate_journals WHERE id = ?", id).Scan(&retired)
	})
	return retired, err
}

// RetireJournal notes that a journal is empty for good.
func (l *Ledger) RetireJournal(ctx context.Context, id string) error {
	return l.transact(ctx, func(tx session) error {
		if err := tx.addJournal(ctx, id, ""); err != nil {
			return err
		}
		return tx.pipeline(ctx,
			statement{text: "UPDATE flashgate_journals SET retired_at = ? WHERE id = ?", args: []any{l.now(), id}},
			statement{text: "DELETE FROM flashgate_journals WHERE retired_at < ?", args: []any{l.now().Add(-retiredFor)}})
	})
}

// ForgetJournal takes a silent journal off the list. It is listed again if it ever speaks.
func (l *Ledger) ForgetJournal(ctx context.Context, id string) error {
	return l.transact(ctx, func(tx session) error {
		return tx.exec(ctx, "DELETE FROM flashgate_journals WHERE id = ? AND retired_at IS NULL", id)
	})
}

func (s session) addJournal(ctx context.Context, id, node string) error {
	return s.exec(ctx, "INSERT INTO flashgate_journals (id, node) VALUES (?, ?) "+fmt.Sprintf(s.dialect.skipDuplicate, "id"), id, node)
}
