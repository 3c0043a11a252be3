package main

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	crowdSize = 10_000
	// crowdPeriod is the time between two requests of one visitor.
	crowdPeriod = 2 * time.Second
	// measuredPeriods follow one period that is not measured, in which the server sets up its connections.
	measuredPeriods = 2
	// mostPorts is what Linux lets one address connect from, less some for the rest.
	mostPorts = 27_000
)

// slowCrowd gets half as many rounds, since each of its turns takes seconds.
func slowCrowd(l *lab) {
	servers := l.startLocalSides(settings{Shop: l.startShop(), PerMinute: neverReached, Crowded: true})
	sides := l.alternate((l.rounds+1)/2, func(s *server, _ int) sample {
		got, err := l.crowd(s, crowdSize)
		if err != nil {
			l.Fatalf("%s: %v", s.name, err)
		}
		return got
	}, servers...)
	l.expectCounting(sides)
	l.compare("A slow crowd: 10,000 connections that each ask once in 2 s", crowdTarget, sides...)
}

// largestCrowd doubles the crowd until a side is too slow, or one process could open no more files.
func largestCrowd(l *lab) {
	const slowestP99, otherFiles = 100 * time.Millisecond, 3_000
	var files syscall.Rlimit
	l.must(syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files))
	most := min(int(files.Max)-otherFiles, mostPorts)
	with := settings{Shop: l.startShop(), PerMinute: neverReached, Visitors: most + 1}
	for _, s := range []*server{l.startFlashgate(with), l.startNginx(with)} {
		result := "none"
		for size := min(crowdSize/2, most); ; size = min(2*size, most) {
			got, err := l.crowd(s, size)
			if err != nil || got.p99 >= slowestP99 {
				result += fmt.Sprintf("; %s are too many", grouped(size))
				break
			}
			result = fmt.Sprintf("**%s** with p99 %s, %.0f%% of the core and **%s**", grouped(size), milliseconds(got.p99),
				100*got.cpu.Seconds()/got.took.Seconds(), mebibytes(l.peakMiB(s)))
			if size == most {
				result += "; the machine allows no more connections"
				break
			}
		}
		l.note("The largest slow crowd that "+s.name+" holds with p99 under 100 ms", "%s", result)
	}
}

// crowd connects all visitors, and lets them ask at evenly spread times. It connects anew for each turn, because one
// process may not have enough open files to hold the crowds of all sides.
func (l *lab) crowd(to *server, size int) (sample, error) {
	visitors := make([]*visitor, size)
	for number := range visitors {
		visitors[number] = l.connect(to)
		defer visitors[number].leave()
	}

	start := time.Now().Add(100 * time.Millisecond) // by then all goroutines have started
	waits := make([][]time.Duration, size)
	var answered atomic.Int64
	var group errgroup.Group
	for number, v := range visitors {
		group.Go(func() (err error) {
			first := start.Add(crowdPeriod * time.Duration(number) / time.Duration(size))
			waits[number], err = v.viewEachPeriod(requestFrom(number, smallPage.requestLine()), first, measuredPeriods, &answered)
			return err
		})
	}

	time.Sleep(time.Until(start.Add(crowdPeriod)))
	began, cpuBefore, answeredBefore := time.Now(), l.cpu(to), answered.Load()
	if err := group.Wait(); err != nil {
		return sample{}, err
	}
	got := sample{replies: int(answered.Load() - answeredBefore), began: began, took: time.Since(began), cpu: l.cpu(to) - cpuBefore}
	sorted := slices.Sorted(slices.Values(slices.Concat(waits...)))
	got.p99 = sorted[len(sorted)*99/100]
	return got, nil
}

// viewEachPeriod returns how long the visitor waited for each reply of the periods that follow the first.
func (v *visitor) viewEachPeriod(request string, first time.Time, periods int, answered *atomic.Int64) (waits []time.Duration, err error) {
	for period := range 1 + periods {
		due := first.Add(time.Duration(period) * crowdPeriod)
		time.Sleep(time.Until(due))
		sent := time.Now()
		if err := v.view(request); err != nil {
			return nil, err
		}
		if v.dismissed {
			return nil, errors.New("a connection of the crowd was not kept alive")
		}
		// Requests that fall behind arrive in bursts, which cost a server less than a slow crowd does.
		if late := time.Since(due); late > crowdPeriod {
			return nil, fmt.Errorf("a reply came %s after its request was due; the server or the machine is too busy", late)
		}
		answered.Add(1)
		if period > 0 {
			waits = append(waits, time.Since(sent))
		}
	}
	return waits, nil
}
