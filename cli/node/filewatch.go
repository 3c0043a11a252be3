package node

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"
)

// settleTime is how long a file must stay the same before it counts as saved. Half a file can be valid YAML.
const settleTime = 100 * time.Millisecond

// WatchFile signals each time that the file's content has changed, until ctx ends. It watches folders, because
// editors replace a file and Kubernetes swaps a symbolic link beside it.
func WatchFile(ctx context.Context, path string) (<-chan struct{}, error) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	if err := watcher.Add(filepath.Dir(path)); err != nil {
		_ = watcher.Close()
		return nil, err
	}
	read := func() (content []byte, target string) {
		if target, _ = filepath.EvalSymlinks(path); target != "" {
			_ = watcher.Add(filepath.Dir(target))
		}
		content, _ = os.ReadFile(path)
		return content, target
	}
	reported, target := read()

	changed := make(chan struct{}, 1)
	go func() {
		defer watcher.Close()
		var recheck <-chan time.Time
		for last := reported; ; {
			select {
			case <-ctx.Done():
				return
			case missed := <-watcher.Errors:
				if missed != nil {
					recheck = time.After(settleTime)
				}
			case event := <-watcher.Events:
				// A SQLite database beside the file is written all the time.
				other := event.Has(fsnotify.Write) && filepath.Base(event.Name) != filepath.Base(target)
				if !other && recheck == nil {
					recheck = time.After(settleTime)
				}
			case <-recheck:
				var content []byte
				if content, target = read(); !bytes.Equal(content, last) {
					last, recheck = content, time.After(settleTime)
					continue
				}
				if recheck = nil; !bytes.Equal(content, reported) {
					reported = content
					select {
					case changed <- struct{}{}:
					default:
					}
				}
			}
		}
	}()
	return changed, nil
}
