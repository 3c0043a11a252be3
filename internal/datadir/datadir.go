// Package datadir is the folder in which a node keeps what must outlive both its process and Redis.
package datadir

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// Dir is the folder's path. Memory stands in for it on a disk that cannot be written.
type Dir string

// Memory keeps each file only as long as it is open.
const Memory Dir = ""

// Make creates the folder if it is not there. Only its owner may read it, since journals name buyers.
func Make(path string) (Dir, error) { return Dir(path), os.MkdirAll(path, 0o700) }

// File is one connection to a SQLite file, and so the holder of that file's locks.
type File struct {
	*sql.Conn
	db   *sql.DB
	path string // empty in memory
}

// Mode says whether a file may be created, in SQLite's own words.
type Mode string

// The modes.
const (
	Existing Mode = "rw"
	Create   Mode = "rwc"
)

// Open connects to a file of the folder, and runs the statements that set it up.
func (d Dir) Open(name string, mode Mode, setup string) (*File, error) {
	f, source := &File{}, ":memory:"
	if d != Memory {
		f.path = filepath.Join(string(d), name)
		source = "file:" + (&url.URL{Path: filepath.ToSlash(f.path)}).EscapedPath() + "?mode=" + string(mode)
	}
	var err error
	if f.db, err = sql.Open("sqlite", source); err != nil {
		return nil, err
	}
	if f.Conn, err = f.db.Conn(context.Background()); err == nil {
		_, err = f.ExecContext(context.Background(), setup)
	}
	if err != nil {
		f.Close()
		if failure, ok := errors.AsType[*sqlite.Error](err); ok && failure.Code()&0xff == codes.SQLITE_BUSY {
			err = ErrLocked
		}
		return nil, fmt.Errorf("open %s: %w", f.path, err)
	}
	return f, nil
}

// ErrLocked means that another process has a file for itself.
var ErrLocked = errors.New("another process has locked it")

// Lock keeps the folder's other callers of Lock out, until the file is closed or the process ends.
func (d Dir) Lock(patience time.Duration) (*File, error) {
	return d.Open("lock.db", Create, fmt.Sprintf("PRAGMA busy_timeout = %d; PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE", patience.Milliseconds()))
}

// Close gives the file's locks up.
func (f *File) Close() {
	if f.Conn != nil {
		_ = f.Conn.Close()
	}
	_ = f.db.Close()
}

// Remove closes the file and deletes it.
func (f *File) Remove() error {
	if f.Close(); f.path == "" {
		return nil
	}
	// SQLite deletes its log when it closes, unless the disk is failing.
	_ = os.Remove(f.path + "-wal")
	return os.Remove(f.path)
}
