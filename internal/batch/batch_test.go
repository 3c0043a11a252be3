package batch

import (
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func (l *Lane[T]) awaitWaiting(t *testing.T, count int) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		l.mu.Lock()
		waiting := len(l.waiting)
		l.mu.Unlock()
		if waiting == count {
			return
		}
	}
	t.Fatalf("%d calls never waited", count)
}

func TestCallsThatArriveMeanwhileGoTogetherUpToTheBounds(t *testing.T) {
	began, finish := make(chan int), make(chan struct{})
	lane := NewLane(4, 6, func(items []*int) error {
		began <- len(items)
		<-finish
		for _, item := range items {
			*item *= 10
		}
		return nil
	})
	var callers sync.WaitGroup
	call := func(value int) {
		callers.Go(func() {
			if item := value; lane.Do(&item) != nil || item != 10*value {
				t.Errorf("call %d got %d", value, item)
			}
		})
	}
	call(1)
	sizes := [3]int{<-began}
	for value := 2; value <= 7; value++ {
		call(value)
	}
	lane.awaitWaiting(t, 6)
	if err := lane.Do(new(int)); !errors.Is(err, ErrFull) {
		t.Errorf("a call past the bound got %v", err)
	}
	close(finish)
	sizes[1], sizes[2] = <-began, <-began
	callers.Wait()
	if sizes != [3]int{1, 4, 2} {
		t.Errorf("the batches had %v calls", sizes)
	}
}

func TestAPanicFailsItsBatchAndFreesTheLane(t *testing.T) {
	var runs, panicked, failed atomic.Int64
	finish := make(chan struct{})
	lane := NewLane(8, 8, func([]*int) error {
		switch runs.Add(1) {
		case 1:
			finish <- struct{}{}
			<-finish
		case 2:
			panic("in the second batch")
		}
		return nil
	})
	var callers sync.WaitGroup
	call := func() {
		defer func() {
			if recover() != nil {
				panicked.Add(1)
			}
		}()
		if lane.Do(new(int)) != nil {
			failed.Add(1)
		}
	}
	callers.Go(call)
	<-finish
	for range 3 {
		callers.Go(call)
	}
	lane.awaitWaiting(t, 3)
	close(finish)
	callers.Wait()
	if err := lane.Do(new(int)); err != nil || panicked.Load() != 1 || failed.Load() != 2 {
		t.Errorf("%d callers panicked and %d failed; the next call got %v", panicked.Load(), failed.Load(), err)
	}
}

func TestALaneThatHasFallenBehindRefusesNewCalls(t *testing.T) {
	began, finish := make(chan struct{}), make(chan struct{})
	lane := NewLane(1, 100, func([]*int) error { began <- struct{}{}; <-finish; return nil })
	lane.MaxDelay = time.Nanosecond
	var callers sync.WaitGroup
	call := func() { callers.Go(func() { _ = lane.Do(new(int)) }) }
	call()
	<-began
	for waiting := 1; waiting <= 2; waiting++ {
		call()
		lane.awaitWaiting(t, waiting)
	}
	finish <- struct{}{}
	<-began
	if err := lane.Do(new(int)); !errors.Is(err, ErrFull) {
		t.Errorf("a call behind one that has waited too long got %v", err)
	}
	close(finish)
	<-began
	callers.Wait()
}

func TestABatchAfterACostlyRunWaitsForAsManyCallersAndNoLonger(t *testing.T) {
	var lane *Lane[int]
	sizes := make(chan int, 100)
	patience := time.Hour
	lane = NewLane(8, 100, func(items []*int) error {
		sizes <- len(items)
		time.Sleep(2 * time.Millisecond)
		lane.Gather(patience)
		return nil
	})
	for range 3 {
		if _ = lane.Do(new(int)); <-sizes != 1 {
			t.Fatal("a lone caller shared a batch")
		}
	}

	// Callers that come back as soon as they are answered end up in one batch, however they began.
	patience = 200 * time.Millisecond
	var callers sync.WaitGroup
	for range 5 {
		callers.Go(func() {
			for range 20 {
				_ = lane.Do(new(int))
				time.Sleep(rand.N(time.Millisecond))
			}
		})
	}
	if callers.Wait(); len(sizes) > 30 {
		t.Errorf("100 calls of 5 callers took %d batches", len(sizes))
	}
}
