package line

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"flashgate/internal/datadir"
)

// keptFor is how long a room that no gateway follows stays in Redis, and in a folder.
const keptFor = 72 * time.Hour

const (
	folderFormat = 1
	folderSetup  = `PRAGMA busy_timeout = 5000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
		CREATE TABLE IF NOT EXISTS rooms (id TEXT PRIMARY KEY, era INTEGER NOT NULL, version INTEGER NOT NULL,
			kept_until INTEGER NOT NULL, in_use INTEGER NOT NULL, memory BLOB NOT NULL);
		CREATE TABLE IF NOT EXISTS owners (room_id TEXT NOT NULL, epoch INTEGER NOT NULL, base INTEGER NOT NULL, places BLOB NOT NULL);
		CREATE INDEX IF NOT EXISTS owners_by_line ON owners (room_id, epoch, base)`
)

// Folder keeps what a gateway knows of its rooms in data_dir, for when it goes down together with Redis. The folder's
// processes share the file: the latest memory of a room wins, and the owners of its places add up.
type Folder struct {
	mu     sync.Mutex
	file   *datadir.File
	onDisk bool
}

// OpenFolder also deletes the rooms that have not been saved for keptFor.
func OpenFolder(dir datadir.Dir) (*Folder, error) {
	file, err := dir.Open("rooms.db", datadir.Create, folderSetup)
	if err != nil {
		return nil, err
	}
	ctx, format := context.Background(), 0
	if err = file.QueryRowContext(ctx, "PRAGMA user_version").Scan(&format); err == nil && format > folderFormat {
		err = fmt.Errorf("rooms.db has format %d, and this build knows only %d; run a newer flashgate", format, folderFormat)
	}
	if err == nil {
		_, err = file.ExecContext(ctx, fmt.Sprintf(`PRAGMA user_version = %d; DELETE FROM rooms WHERE kept_until < %d;
			DELETE FROM owners WHERE room_id NOT IN (SELECT id FROM rooms)`, folderFormat, time.Now().UnixMilli()))
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return &Folder{file: file, onDisk: dir != datadir.Memory}, nil
}

// lasts is false for a folder in memory, which only carries a sale's room over a rest. It keeps no owners, which would double a line's memory.
func (f *Folder) lasts() bool { return f.onDisk }

// InUse lists the rooms that had a line, a pass or an operator's setting when they were last saved.
func (f *Folder) InUse() (ids []string, _ error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	err := f.each("SELECT id FROM rooms WHERE in_use", nil, func(id string) { ids = append(ids, id) })
	return ids, err
}

func (f *Folder) each(query string, args []any, visit func(string)) error {
	rows, err := f.file.QueryContext(context.Background(), query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var text string
		if err := rows.Scan(&text); err != nil {
			return err
		}
		visit(text)
	}
	return rows.Err()
}

// load returns nil for a room that the folder does not have.
func (f *Folder) load(id string) (m *memory, _ error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var saved []byte
	switch err := f.file.QueryRowContext(context.Background(), "SELECT memory FROM rooms WHERE id = ?", id).Scan(&saved); {
	case errors.Is(err, sql.ErrNoRows):
		return nil, nil
	case err != nil:
		return nil, err
	}
	err := json.Unmarshal(saved, &m)
	return m, err
}

func (f *Folder) eachOwner(id string, epoch, base int64, visit func(words)) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.each("SELECT places FROM owners WHERE room_id = ? AND epoch = ? AND base = ?", []any{id, epoch, base}, func(places string) {
		for record := range strings.SplitSeq(places, "\n") {
			visit(words(record))
		}
	})
}

// save returns once the disk has the memory and the further owners, which have a line each.
func (f *Folder) save(id string, m *memory, inUse bool, owners [][]byte) error {
	saved, err := json.Marshal(m)
	if err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	tx, err := f.file.BeginTx(context.Background(), nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	figures := m.Figures
	result, err := tx.Exec(`INSERT INTO rooms VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET era = excluded.era, version = excluded.version,
		kept_until = excluded.kept_until, in_use = excluded.in_use, memory = excluded.memory WHERE (excluded.era, excluded.version) >= (era, version)`,
		id, figures["era"], figures["taken"]+m.Applied, m.keptUntil(), inUse, saved)
	if err != nil {
		return err
	}
	if won, _ := result.RowsAffected(); won > 0 {
		_, err = tx.Exec("DELETE FROM owners WHERE room_id = ? AND (epoch <> ? OR base < ?)", id, figures["epoch"], figures["base"])
	}
	for _, places := range owners {
		if err == nil {
			_, err = tx.Exec("INSERT INTO owners VALUES (?, ?, ?, ?)", id, figures["epoch"], figures["base"], places)
		}
	}
	if err != nil {
		return err
	}
	return tx.Commit()
}

// Close is for after the lines have stopped.
func (f *Folder) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.file.Close()
}
