package ledger

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// statement is SQL with its arguments, and what reads each row of its result. That is nil if there is no result.
type statement struct {
	text string
	args []any
	read func(scanner) error
}

// into makes a query append its rows to a list.
func into[T any](rows *[]T, scan func(scanner, *T) error, query statement) statement {
	query.read = func(row scanner) error {
		*rows = append(*rows, *new(T))
		return scan(row, &(*rows)[len(*rows)-1])
	}
	return query
}

// pipeline runs a transaction's statements in order, each seeing what was committed before it began. PostgreSQL gets
// them in one round trip: in a process that is busy with a crowd, each trip keeps the sale's lock for milliseconds.
func (s session) pipeline(ctx context.Context, statements ...statement) error {
	if s.dialect.name != postgresDialect.name || len(statements) == 0 {
		for _, each := range statements {
			if err := s.run(ctx, each); err != nil {
				return err
			}
		}
		return nil
	}
	var batch pgx.Batch
	for _, each := range statements {
		batch.Queue(s.bind(each.text), s.values(each.args)...).Query(func(rows pgx.Rows) error {
			for rows.Next() {
				if err := each.read(rows); err != nil {
					return err
				}
			}
			return rows.Err()
		})
	}
	return s.conn.Raw(func(driverConn any) error { return driverConn.(*stdlib.Conn).Conn().SendBatch(ctx, &batch).Close() })
}

func (s session) run(ctx context.Context, it statement) error {
	if it.read == nil {
		return s.exec(ctx, it.text, it.args...)
	}
	_, err := collect(ctx, s, func(row scanner, _ *struct{}) error { return it.read(row) }, it.text, it.args...)
	return err
}
