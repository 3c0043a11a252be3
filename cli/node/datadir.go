package node

import (
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"

	"flashgate/backend/journal"
	"flashgate/internal/config"
	"flashgate/internal/datadir"
	"flashgate/room/line"
)

// predecessorWait is how long a node on the embedded store waits for the one before it to stop.
const predecessorWait = 10 * time.Second

const dataDirFix = "set data_dir, or the variable " + config.DataDirVariable + ", to a folder that lasts and that this process may write to"

// openDataDir gives the backend its journal, and the worker its memory of the database. With Redis, a node that cannot
// write to the folder keeps both in memory: an order then outlives the loss of the process or of Redis, though not of both.
func (n *Node) openDataDir(cfg *config.Config) error {
	if !n.roles.Backend && !n.roles.Worker {
		return nil
	}
	dir, err := datadir.Make(cfg.DataDir)
	if err == nil && n.redis.Embedded {
		// A node that is still stopping has orders that this one's store would sell again.
		if n.folderLock, err = dir.Lock(predecessorWait); errors.Is(err, datadir.ErrLocked) {
			return fmt.Errorf("data_dir: another node on the embedded store still uses %s; let it stop first, or give both a redis section", cfg.DataDir)
		}
	}
	if err == nil {
		err = n.openIn(dir)
	}
	if err == nil {
		return nil
	}
	if n.redis.Embedded {
		return fmt.Errorf("data_dir: the embedded store needs a journal on disk, or a crash would lose orders, and %s cannot be used (%w); %s", cfg.DataDir, err, dataDirFix)
	}
	why := []zap.Field{zap.String("data_dir", cfg.DataDir), zap.Error(err), zap.String("fix", dataDirFix)}
	if n.roles.Backend {
		n.Metrics.JournalInMemory.Set(1)
		n.log.Warn("the journal is kept in memory, so orders can be lost if this process and Redis fail together", why...)
	} else {
		n.log.Warn("this worker cannot note on disk how far the sales are stored", why...)
	}
	return n.openIn(datadir.Memory)
}

func (n *Node) openIn(dir datadir.Dir) (err error) {
	if n.roles.Worker && n.versions == nil {
		if n.versions, err = dir.OpenVersions(n.log); err != nil {
			return err
		}
		n.background.Go(func() { n.versions.Run(n.life) })
	}
	if n.roles.Backend {
		if n.journals, err = journal.Open(dir, n.stock, n.log); err != nil {
			return err
		}
		n.background.Go(func() { n.journals.Run(n.life) })
	}
	return nil
}

// openRooms gives the gateway its memory of the rooms. One that cannot use the folder still gives a line back to Redis, but
// not after going down with it.
func (n *Node) openRooms(cfg *config.Config) (_ *line.Folder, err error) {
	if len(cfg.Secrets) == 0 {
		return nil, nil
	}
	dir, err := datadir.Make(cfg.DataDir)
	if err == nil && n.redis.Embedded && n.folderLock == nil && len(cfg.Rooms) > 0 {
		// A node that is still stopping has yet to save its lines.
		n.folderLock, err = dir.Lock(predecessorWait)
	}
	if err == nil {
		n.rooms, err = line.OpenFolder(dir)
	}
	if err != nil {
		if len(cfg.Rooms) > 0 || cfg.Selling() {
			n.log.Warn("rooms are kept in memory, so a line is lost if this process and its store fail together",
				zap.String("data_dir", cfg.DataDir), zap.Error(err), zap.String("fix", dataDirFix))
		}
		n.rooms, err = line.OpenFolder(datadir.Memory)
	}
	return n.rooms, err
}
