package testkit

import (
	"math/rand/v2"
	"slices"
)

// Mutants returns the samples, followed by count texts that each differ from one of them by a few edits. They are
// the same on every run. A fuzz test takes them as its corpus, so that a plain `go test` tries more than the samples.
func Mutants(count int, samples ...string) []string {
	const delimiters = "\r\n\r\n :;,=\t\"0-+\x00\xff"
	random := rand.New(rand.NewPCG(1, 0))
	sample := func() []byte { return []byte(samples[random.IntN(len(samples))]) }
	span := func(text []byte, most int) (from, to int) {
		from = random.IntN(len(text) + 1)
		return from, min(len(text), from+random.IntN(most+1))
	}
	texts := slices.Clone(samples)
	for range count {
		text := sample()
		for range 1 + random.IntN(3) {
			var insert []byte
			switch donor := sample(); random.IntN(3) {
			case 0:
				insert = []byte{delimiters[random.IntN(len(delimiters))]}
			case 1:
				from, to := span(donor, 32)
				insert = donor[from:to]
			}
			from, to := span(text, 2)
			text = slices.Replace(text, from, to, insert...)
		}
		texts = append(texts, string(text))
	}
	return texts
}
