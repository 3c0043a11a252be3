package datadir

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"flashgate/internal/logging"
)

const versionsSetup = `PRAGMA busy_timeout = 5000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
	CREATE TABLE IF NOT EXISTS versions (sale_id TEXT PRIMARY KEY, version INTEGER NOT NULL) WITHOUT ROWID`

// saveGap lets the changes of a rush share a sync. It is well below the time that a journal takes to drop a stored order.
const saveGap = 25 * time.Millisecond

// Versions remembers, for each sale, the latest version that the database was seen to have. A database that lacks it
// later is an older one, or another. The folder's processes share the file.
type Versions struct {
	file *File
	log  *zap.Logger

	mu      sync.Mutex
	seen    map[string]int64
	unsaved map[string]int64 // 0 deletes
	changed chan struct{}
}

// OpenVersions reads what the folder remembers. Run saves what is added.
func (d Dir) OpenVersions(log *zap.Logger) (*Versions, error) {
	file, err := d.Open("stored.db", Create, versionsSetup)
	if err != nil {
		return nil, err
	}
	v := &Versions{file: file, log: logging.Sparse(log), seen: map[string]int64{}, unsaved: map[string]int64{}, changed: make(chan struct{}, 1)}
	if err := v.load(); err != nil {
		file.Close()
		return nil, err
	}
	return v, nil
}

func (v *Versions) load() error {
	rows, err := v.file.QueryContext(context.Background(), "SELECT sale_id, version FROM versions")
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var id string
		var version int64
		if err := rows.Scan(&id, &version); err != nil {
			return err
		}
		v.seen[id] = version
	}
	return rows.Err()
}

// Seen is 0 for a sale that the folder does not know.
func (v *Versions) Seen(saleID string) int64 {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.seen[saleID]
}

// Sales lists those that the folder knows.
func (v *Versions) Sales() []string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Collect(maps.Keys(v.seen))
}

// Witness notes a version if the folder has the one named after, and returns the one that it had. Version 0 forgets the
// sale. It does not wait for the disk, which must not hold up the database when it hangs.
func (v *Versions) Witness(saleID string, after, version int64) int64 {
	v.mu.Lock()
	defer v.mu.Unlock()
	seen := v.seen[saleID]
	if seen == after && seen != version {
		if v.seen[saleID], v.unsaved[saleID] = version, version; version == 0 {
			delete(v.seen, saleID)
		}
		select {
		case v.changed <- struct{}{}:
		default:
		}
	}
	return seen
}

// Run saves each change until ctx ends, and then closes the file.
func (v *Versions) Run(ctx context.Context) {
	defer v.file.Close()
	for {
		select {
		case <-v.changed:
			v.save()
			time.Sleep(saveGap)
		case <-ctx.Done():
			v.save()
			return
		}
	}
}

// save keeps what it could not write for the next time.
func (v *Versions) save() {
	v.mu.Lock()
	unsaved := maps.Clone(v.unsaved)
	v.mu.Unlock()
	if err := v.write(unsaved); err != nil {
		v.log.Warn("could not note in data_dir how far the sales are stored", zap.Error(err))
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	maps.DeleteFunc(v.unsaved, func(id string, version int64) bool {
		saved, found := unsaved[id]
		return found && saved == version
	})
}

func (v *Versions) write(versions map[string]int64) error {
	tx, err := v.file.BeginTx(context.Background(), nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	for id, version := range versions {
		if version == 0 {
			_, err = tx.Exec("DELETE FROM versions WHERE sale_id = ?", id)
		} else {
			_, err = tx.Exec("INSERT INTO versions VALUES (?1, ?2) ON CONFLICT (sale_id) DO UPDATE SET version = MAX(version, ?2)", id, version)
		}
		if err != nil {
			return err
		}
	}
	return tx.Commit()
}
