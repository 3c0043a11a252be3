package line

import (
	"context"
	"slices"
	"time"

	"go.uber.org/zap"
)

const (
	saveEvery = time.Second
	// refreshEvery is how often a room is saved in which nothing happens, so that the folder knows how old its memory is.
	refreshEvery = time.Minute
	// diskPatience is how long anything waits for a save. A disk that hangs must not stop the line.
	diskPatience = 3 * time.Second
	ownersPerRow = 4096
)

// landmarks are the changes that are saved at once, since a second is too long to risk them.
type landmarks struct {
	era, base, steeredAt int64
	seed                 string
	anybody              bool
}

// savedState tells whether there is anything new to save.
type savedState struct {
	landmarks
	taken, applied, ownFile, period int64
}

func (l *Line) state() savedState {
	return savedState{
		landmarks{l.view.era, l.view.base, l.view.steeredAt, l.places.seed, l.anybody},
		l.view.taken, l.mirror.applied, l.ownFile, l.view.at / refreshEvery.Milliseconds(),
	}
}

func (l *Line) load() {
	settings := l.Settings()
	m, err := l.folder.load(settings.ID)
	if err == nil && m != nil && m.fits(settings, l.now()) {
		l.remember(m)
		l.saved = l.state()
		err = l.folder.eachOwner(settings.ID, l.view.epoch, l.view.base, func(record words) { l.places.readOwner(l.view.base, record) })
	}
	if err != nil {
		l.log.Error("the room could not be read from data_dir", zap.Error(err))
	}
}

func (l *Line) keepSaving(ctx context.Context) {
	for ticker := time.Tick(saveEvery); ; {
		select {
		case <-ticker:
		case <-l.saveNow:
		case <-ctx.Done():
			return
		}
		_ = l.saving.Do(nil)
	}
}

// Save returns when the folder has what the gateway knew at the call, or when the disk has failed or taken too long.
func (l *Line) Save() {
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = l.saving.Do(nil) // saveOnce reports a failure
	}()
	select {
	case <-done:
	case <-time.After(diskPatience):
		l.failures.Warn("data_dir is too slow, so the room goes on without waiting for its save")
	}
}

func (l *Line) saveOnce() error {
	l.mu.Lock()
	state, places, unsaved := l.state(), l.places, l.places.unsaved
	if l.view.era == 0 || state == l.saved && len(unsaved) == 0 {
		l.mu.Unlock()
		return nil
	}
	m, inUse := l.recollect(), !l.resting() || l.steered() || l.view.pending == 1
	l.mu.Unlock()

	var owners [][]byte
	for some := range slices.Chunk(unsaved, ownersPerRow) {
		row := make([]byte, 0, 40*len(some))
		l.mu.Lock()
		for _, index := range some {
			row = append(places.appendOwner(row, state.base, int64(index), places.addressOf(int64(index))), '\n')
		}
		l.mu.Unlock()
		owners = append(owners, row[:len(row)-1])
	}
	if err := l.folder.save(l.Settings().ID, m, inUse, owners); err != nil {
		l.failures.Warn("the room could not be saved in data_dir, so its line would not outlive the loss of this gateway and Redis together", zap.Error(err))
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.saved, places.unsaved = state, slices.Clone(places.unsaved[len(unsaved):])
	return nil
}
