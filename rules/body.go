package rules

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// A body that the shop might understand and a rule cannot is refused, or it would be a way round the rule.
var (
	ErrCompressed = errors.New("a rule must read this request's body, so send it without Content-Encoding")
	ErrBadForm    = errors.New("a rule must read this request's form, which is malformed")
)

func (p *Probe) body() ([]byte, error) {
	body, err := p.request.Body()
	if err != nil || len(body) == 0 {
		return nil, err
	}
	for _, encoding := range p.request.Header("Content-Encoding") {
		// Some clients put their charset here, which no shop takes for compression.
		if len(encoding) > 0 && !equalFold(encoding, "identity") && !equalFold(encoding, "utf-8") {
			return nil, ErrCompressed
		}
	}
	return body, nil
}

func (p *Probe) eachInForm(name string, found func(value []byte)) error {
	var contentType []byte
	switch types := p.request.Header("Content-Type"); len(types) {
	case 0:
	case 1:
		contentType = types[0]
	default:
		return ErrBadForm
	}
	switch {
	case len(contentType) == 0 || hasPrefixFold(contentType, "application/x-www-form-urlencoded"):
		body, err := p.body()
		p.eachField(body, name, found)
		return err
	case hasPrefixFold(contentType, "multipart/"):
		_, parameters, _ := mime.ParseMediaType(string(contentType))
		body, err := p.body()
		if len(body) == 0 {
			return err
		}
		return eachPart(multipart.NewReader(bytes.NewReader(body), parameters["boundary"]), name, found)
	}
	return nil
}

func hasPrefixFold(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && equalFold(text[:len(prefix)], prefix)
}

const maxParts = 1000

func eachPart(form *multipart.Reader, name string, found func(value []byte)) error {
	for range maxParts + 1 {
		part, err := form.NextRawPart()
		if err == io.EOF { // not errors.Is: a form that is cut off gives a wrapped EOF
			return nil
		}
		if err != nil || part.FormName() == "" {
			return ErrBadForm
		}
		if nameFits(part.FormName(), name) {
			value, err := io.ReadAll(part)
			if err != nil {
				return ErrBadForm
			}
			found(value)
		}
	}
	return ErrBadForm
}

// eachInJSON ignores Content-Type, as many shops do.
func (p *Probe) eachInJSON(path string, found func(value []byte)) error {
	body, err := p.body()
	p.walk(gjson.Parse(strings.TrimPrefix(view(body), "\ufeff")), path, found)
	return err
}

// walk follows path into every member of that name, since parsers differ on which duplicate wins. In an
// array a number picks one element, and * or # all of them; so does leaving that step out.
func (p *Probe) walk(at gjson.Result, path string, found func(value []byte)) {
	step, rest, _ := strings.Cut(path, ".")
	switch {
	case path == "" && p.containers && at.Type == gjson.JSON:
		found([]byte("{}"))
	case at.IsArray():
		index := -1
		if step != "" && strings.Trim(step, "0123456789") == "" {
			index, _ = strconv.Atoi(step)
		}
		at.ForEach(func(place, element gjson.Result) bool {
			if step == "*" || step == "#" || int(place.Num) == index {
				p.walk(element, rest, found)
			} else if index < 0 && !element.IsArray() {
				p.walk(element, path, found)
			}
			return true
		})
	case at.IsObject():
		at.ForEach(func(name, member gjson.Result) bool {
			if step == "*" || step != "" && strings.EqualFold(name.Str, step) {
				p.walk(member, rest, found)
			}
			return true
		})
	case path == "":
		p.decoded = appendScalar(p.decoded[:0], at)
		found(p.decoded)
	}
}

// appendScalar spells 42, 42.0, 4.2e1 and "42" alike.
func appendScalar(to []byte, scalar gjson.Result) []byte {
	switch {
	case scalar.Type == gjson.Null:
		return to
	case scalar.Type == gjson.String:
		return append(to, scalar.Str...)
	case scalar.Type == gjson.Number && strings.ContainsAny(scalar.Raw, ".eE"):
		return strconv.AppendFloat(to, scalar.Num, 'f', -1, 64)
	}
	return append(to, scalar.Raw...)
}
