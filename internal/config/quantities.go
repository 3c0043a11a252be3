package config

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"flashgate/rules"
)

var (
	// Three zeros after the point are left out: 1.000 is a thousand in much of the world.
	wholeNumber = regexp.MustCompile(`^([+-]?\d+(?:_\d{3})*)(?:\.00?)?$`)
	byteSize    = regexp.MustCompile(`^\d+(\.\d\d?)? *[A-Za-z]*$`)
)

func (v *value) boolean(fallback bool) bool {
	switch strings.ToLower(v.text(strconv.FormatBool(fallback))) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
		return false
	}
	v.failf("is %s; write true or false", v.quoted())
	return fallback
}

func (v *value) whole(fallback, least, most int64) int64 {
	text, ok := v.scalar()
	if !ok {
		return fallback
	}
	parts := wholeNumber.FindStringSubmatch(text)
	if parts == nil {
		v.failf("is %s, which is not a whole number; write digits only, with no comma or point", v.quoted())
		return fallback
	}
	number, err := strconv.ParseInt(strings.ReplaceAll(parts[1], "_", ""), 10, 64)
	if err != nil || number < least || number > most {
		v.failf("is %s; it must be from %d to %d", v.quoted(), least, most)
		return fallback
	}
	return number
}

// period takes its default and bounds as the file would write them, so that messages can too.
func (v *value) period(fallback, least, most string) time.Duration {
	period, err := rules.ParsePeriod(v.text(fallback))
	switch {
	case err != nil:
		v.failf("is %s, which is not a length of time; write a number and its unit, such as 500ms, 30s, 15m or 2h", v.quoted())
	case v.usable() && (period < must(rules.ParsePeriod(least)) || period > must(rules.ParsePeriod(most))):
		v.failf("is %s; it must be from %s to %s", v.quoted(), least, most)
	default:
		return period
	}
	return must(rules.ParsePeriod(fallback))
}

// size is a number of bytes, with its default and bounds given as for period.
func (v *value) size(fallback, least, most string) int64 {
	text := v.text(fallback)
	size, err := humanize.ParseBytes(text)
	switch {
	case err != nil || !byteSize.MatchString(text):
		v.failf("is %s, which is not a size; write a number and its unit, such as 512KiB or 64MiB", v.quoted())
	case size < must(humanize.ParseBytes(least)) || size > must(humanize.ParseBytes(most)):
		v.failf("is %s; it must be from %s to %s", v.quoted(), least, most)
	default:
		return int64(size)
	}
	return int64(must(humanize.ParseBytes(fallback)))
}

// rate may be "off", which is the zero Rate.
func (v *value) rate(fallback rules.Rate) rules.Rate {
	text, ok := v.scalar()
	if !ok {
		return fallback
	}
	rate, err := rules.ParseRate(text)
	if err != nil {
		v.failf("is wrong: %s", strings.ReplaceAll(err.Error(), strconv.Quote(text), v.quoted()))
		return fallback
	}
	return rate
}

// must is for the defaults and bounds written in this package.
func must[T any](parsed T, err error) T {
	if err != nil {
		panic(err)
	}
	return parsed
}
