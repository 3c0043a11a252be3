// Package datadir is the folder in which a node keeps what must outlive both its process and Redis.
package datadir

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	_ "modernc.org/sqlite" // registers the driver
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
		return nil, fmt.Errorf("open %s: %w", f.path, err)
	}
	return f, nil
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
