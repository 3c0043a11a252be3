package line

import (
	"math"

	"flashgate/room"
)

const (
	sampleEveryMs = 1000
	keptSamples   = 300
)

// pace is how fast the line has moved in the last minutes.
type pace struct {
	samples   []sample
	perSecond float64 // 0 while that is unknown
}

// sample says how many positions the line had got through at a time.
type sample struct{ at, moved int64 }

func (p *pace) reset() { p.samples, p.perSecond = p.samples[:0], 0 }

func (p *pace) observe(now, moved int64) {
	if len(p.samples) == 0 || now-p.samples[len(p.samples)-1].at >= sampleEveryMs {
		p.samples = append(p.samples[max(0, len(p.samples)-keptSamples):], sample{now, moved})
	}
	if oldest := p.samples[0]; now-oldest.at >= sampleEveryMs {
		p.perSecond = float64(max(0, moved-oldest.moved)) * 1000 / float64(now-oldest.at)
	}
}

func (p *pace) secondsFor(positions int64) int64 {
	if p.perSecond == 0 {
		return room.Unknown
	}
	return int64(math.Ceil(float64(positions) / p.perSecond))
}
