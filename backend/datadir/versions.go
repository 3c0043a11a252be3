package datadir

import (
	"context"
	"maps"
	"slices"
	"sync"

	"go.uber.org/zap"

	"flashgate/internal/logging"
)

const versionsSetup = `PRAGMA busy_timeout = 5000; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
	CREATE TABLE IF NOT EXISTS versions (sale_id TEXT PRIMARY KEY, version INTEGER NOT NULL) WITHOUT ROWID`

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
	for ctx.Err() == nil {
		select {
		case <-v.changed:
		case <-ctx.Done():
		}
		v.save()
	}
}

// save keeps what it could not write for the next time.
func (v *Versions) save() {
	v.mu.Lock()
	unsaved := maps.Clone(v.unsaved)
	v.mu.Unlock()
	for id, version := range unsaved {
		statement := "INSERT INTO versions VALUES (?1, ?2) ON CONFLICT (sale_id) DO UPDATE SET version = MAX(version, ?2)"
		if version == 0 {
			statement = "DELETE FROM versions WHERE sale_id = ?1 AND version > ?2"
		}
		if _, err := v.file.ExecContext(context.Background(), statement, id, version); err != nil {
			v.log.Warn("could not note in data_dir how far the sales are stored", zap.Error(err))
			return
		}
		v.mu.Lock()
		if v.unsaved[id] == version {
			delete(v.unsaved, id)
		}
		v.mu.Unlock()
	}
}
