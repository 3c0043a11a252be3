package journal

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"

	"flashgate/internal/datadir"
	"flashgate/internal/stock"
)

const (
	filePrefix, fileSuffix = "journal-", ".db"
	fileFormat             = 1

	// The exclusive lock lasts until the process ends, however it ends. So a journal that can be locked is abandoned.
	lockSetup = "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = FULL;"
	newSetup  = "PRAGMA busy_timeout = 5000;" + lockSetup + `PRAGMA journal_mode = WAL; BEGIN;
		CREATE TABLE batches (number INTEGER PRIMARY KEY, sale_id TEXT NOT NULL, entries BLOB NOT NULL);
		PRAGMA user_version = 1; COMMIT`
)

// file is a journal on disk. A row holds the entries of one batch of one sale, a line each.
type file struct {
	id string

	mu     sync.Mutex
	db     *datadir.File
	insert *sql.Stmt // nil in an adopted file
}

// record is a row.
type record struct {
	number  int64
	saleID  string
	entries []byte
}

func createFile(dir datadir.Dir) (*file, error) {
	f := &file{id: strings.ToLower(rand.Text())}
	var err error
	if f.db, err = dir.Open(filePrefix+f.id+fileSuffix, datadir.Create, newSetup); err != nil {
		return nil, err
	}
	if f.insert, err = f.db.PrepareContext(context.Background(), "INSERT INTO batches VALUES (?, ?, ?)"); err != nil {
		f.db.Close()
		return nil, err
	}
	return f, nil
}

// fileIDs lists the journals in a folder.
func fileIDs(dir datadir.Dir) (ids []string, _ error) {
	if dir == datadir.Memory {
		return nil, nil
	}
	files, err := os.ReadDir(string(dir))
	for _, found := range files {
		if name, isJournal := strings.CutPrefix(found.Name(), filePrefix); isJournal && strings.HasSuffix(name, fileSuffix) {
			ids = append(ids, strings.TrimSuffix(name, fileSuffix))
		}
	}
	return ids, err
}

// adoptFile locks another process's journal, or fails with datadir.ErrLocked.
func adoptFile(dir datadir.Dir, id string) (*file, error) {
	db, err := dir.Open(filePrefix+id+fileSuffix, datadir.Existing, lockSetup+"BEGIN EXCLUSIVE; COMMIT")
	if err != nil {
		return nil, err
	}
	var format int
	switch err = db.QueryRowContext(context.Background(), "PRAGMA user_version").Scan(&format); {
	case err != nil:
	case format == 0:
		err = datadir.ErrLocked // its process is about to set it up
	case format > fileFormat:
		err = fmt.Errorf("it has format %d, and this build knows only %d; run a newer flashgate", format, fileFormat)
	default:
		return &file{id: id, db: db}, nil
	}
	db.Close()
	return nil, err
}

// write returns when the disk has the records. They share one sync.
func (f *file) write(records []*record) (err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(records) > 1 {
		if err := f.exec("BEGIN"); err != nil {
			return err
		}
		defer func() {
			if err == nil {
				err = f.exec("COMMIT")
			}
			if err != nil {
				_ = f.exec("ROLLBACK") // after most failures SQLite has done that itself
			}
		}()
	}
	for _, r := range records {
		if _, err := f.insert.Exec(r.number, r.saleID, r.entries); err != nil {
			return err
		}
	}
	return nil
}

func (f *file) exec(statement string, args ...any) error {
	_, err := f.db.ExecContext(context.Background(), statement, args...)
	return err
}

const withNumbers = " WHERE number IN (SELECT value FROM json_each(?))"

func listOf(numbers []int64) string {
	list, _ := json.Marshal(numbers)
	return string(list)
}

// each shows visit the rows with these numbers, or with none all rows, oldest first.
func (f *file) each(numbers []int64, visit func(number int64, saleID string, entries []stock.Entry)) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	query, args := "SELECT number, sale_id, entries FROM batches", []any{}
	if numbers != nil {
		query, args = query+withNumbers, append(args, listOf(numbers))
	}
	rows, err := f.db.QueryContext(context.Background(), query+" ORDER BY number", args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var r record
		if err := rows.Scan(&r.number, &r.saleID, &r.entries); err != nil {
			return err
		}
		var entries []stock.Entry
		for line := range strings.Lines(string(r.entries)) {
			entry, err := stock.ParseEntry(strings.TrimSuffix(line, "\n"))
			if err != nil {
				return err
			}
			entries = append(entries, entry)
		}
		visit(r.number, r.saleID, entries)
	}
	return rows.Err()
}

func (f *file) delete(numbers []int64) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.exec("DELETE FROM batches"+withNumbers, listOf(numbers))
}

// close deletes the file too, if it is retired.
func (f *file) close(retired bool) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.insert != nil {
		_ = f.insert.Close()
	}
	if retired {
		return f.db.Remove()
	}
	f.db.Close()
	return nil
}
