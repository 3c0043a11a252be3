package ledger

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// An erased id is still readable in files: in the journals, and in SQLite's free space and log. So each erasure notes in its
// own transaction that a scrub is owed, and whoever finishes one that began later takes the note away.

const (
	// readerPatienceMs is how long writers are kept waiting for a reader that still uses SQLite's log.
	readerPatienceMs = 3000
	// scrubPatience is how long the scrub after an erasure by age waits for a time without a rush.
	scrubPatience = 24 * time.Hour
	// A rush is rushOrders orders within the last rushSpan, or an opening no further off than that. The span covers the
	// claims that follow the orders, and the time that a large file takes.
	rushOrders, rushSpan = 50, 15 * time.Minute
)

// atOnce is for a scrub that may not wait.
var atOnce time.Time

// scrubNote is the Unix time until which the scrub may wait for a rush, a space, and a random name. It is empty if none is owed.
type scrubNote string

func (note scrubNote) latest() time.Time {
	digits, _, _ := strings.Cut(string(note), " ")
	seconds, _ := strconv.ParseInt(digits, 10, 64)
	return time.Unix(seconds, 0)
}

func (s session) scrubNote(ctx context.Context) (note scrubNote, err error) {
	err = s.row(ctx, "SELECT value FROM flashgate_meta WHERE name = 'scrub_owed'").Scan(&note)
	return note, err
}

// oweScrub never puts off a scrub that is owed already.
func (s session) oweScrub(ctx context.Context, latest time.Time) error {
	earlier, err := s.scrubNote(ctx)
	if err != nil {
		return err
	} else if earlier != "" && earlier.latest().Before(latest) {
		latest = earlier.latest()
	}
	return s.exec(ctx, "UPDATE flashgate_meta SET value = ? WHERE name = 'scrub_owed'", fmt.Sprint(max(latest.Unix(), 0), " ", rand.Text()))
}

// inRush is for SQLite alone.
func (l *Ledger) inRush(ctx context.Context) (rush bool, err error) {
	from, until := l.now().Add(-rushSpan), l.now().Add(rushSpan)
	err = l.row(ctx, `WITH lately AS (SELECT id, terms FROM flashgate_sales WHERE ends_at > ?)
		SELECT EXISTS (SELECT 1 FROM flashgate_orders WHERE sale_id IN (SELECT id FROM lately) AND created_at > ? LIMIT 1 OFFSET ?)
		OR EXISTS (SELECT 1 FROM lately WHERE unixepoch(terms ->> 'starts_at') BETWEEN ? AND ?)`,
		from, from, rushOrders-1, from.Unix(), until.Unix()).Scan(&rush)
	return rush, err
}

// Scrub clears the database's file of what has been erased, if anything has since the last time. It calls others first,
// for the files that are not the database's. It returns how long it has held up the database's writers. On SQLite it does
// nothing during a rush, if the scrub may wait.
func (l *Ledger) Scrub(ctx context.Context, others func(context.Context) error) (heldUp time.Duration, _ error) {
	l.scrubbing.Lock()
	defer l.scrubbing.Unlock()
	owed, err := l.scrubNote(ctx)
	if err != nil || owed == "" {
		return 0, err
	}
	// The two servers reuse their space by themselves, and no statement reaches their logs.
	isFile := l.dialect.name == sqliteDialect.name
	if isFile && l.now().Before(owed.latest()) {
		if rush, err := l.inRush(ctx); err != nil || rush {
			return 0, err
		}
	}
	if err := others(ctx); err != nil {
		return 0, err
	}
	if isFile {
		began := time.Now()
		err := l.rewriteFile(ctx)
		if heldUp = time.Since(began); err != nil {
			return heldUp, fmt.Errorf("write the SQLite file anew: %w", err)
		}
	}
	return heldUp, l.transact(ctx, func(tx session) error {
		return tx.exec(ctx, "UPDATE flashgate_meta SET value = '' WHERE name = 'scrub_owed' AND value = ?", string(owed))
	})
}

// rewriteFile uses VACUUM, because secure_delete misses the copies that were left behind when pages were split.
func (l *Ledger) rewriteFile(ctx context.Context) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	conn, err := l.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	var patienceMs int
	if err := conn.QueryRowContext(ctx, "PRAGMA busy_timeout").Scan(&patienceMs); err != nil {
		return err
	}
	defer func() {
		_, _ = conn.ExecContext(context.WithoutCancel(ctx), fmt.Sprint("PRAGMA busy_timeout = ", patienceMs))
	}()
	if _, err := conn.ExecContext(ctx, fmt.Sprint("VACUUM; PRAGMA busy_timeout = ", readerPatienceMs)); err != nil {
		return err
	}
	var busy, logged, moved int
	if err := conn.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, &logged, &moved); err != nil || busy == 0 {
		return err
	}
	return errors.New("its log cannot be emptied while something reads from it")
}
