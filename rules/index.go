package rules

import (
	"bytes"
	"cmp"
	"slices"
)

// node is where a run of path segments leads.
type node struct {
	literals map[string]*node
	wildcard *node
	globs    *globIndex
	deep     *node  // after a ** that is not the last step
	ending   *group // rules whose pattern ends here
	rest     *group // rules whose pattern goes on with **
}

func (n *node) groupOf(pattern Pattern) *group {
	for _, step := range pattern.steps {
		n = n.child(step)
	}
	place := &n.ending
	if pattern.rest {
		place = &n.rest
	}
	*place = cmp.Or(*place, &group{})
	return *place
}

func (n *node) child(s step) *node {
	switch {
	case s.deep:
		n.deep = cmp.Or(n.deep, &node{})
		return n.deep
	case s.glob.parts != nil:
		n.globs = cmp.Or(n.globs, &globIndex{})
		return n.globs.child(s.glob)
	case s.literal == "":
		n.wildcard = cmp.Or(n.wildcard, &node{})
		return n.wildcard
	}
	if n.literals == nil {
		n.literals = map[string]*node{}
	}
	n.literals[s.literal] = cmp.Or(n.literals[s.literal], &node{})
	return n.literals[s.literal]
}

// collect adds to p the rules under n that fit the path from segment depth on.
func (n *node) collect(p *Probe, depth int) {
	if n == nil {
		return
	}
	// Below a **, a node can be reached at many depths. The first is the earliest, and its ** covers the others. That
	// keeps the cost linear in the path's length.
	if (n.deep != nil || n.rest != nil && len(p.expanded) > 0) && !slices.Contains(p.expanded, n) {
		p.expanded = append(p.expanded, n)
		n.rest.collect(p)
		for from := depth; n.deep != nil && from < p.path.count(); from++ {
			n.deep.collect(p, from)
		}
	} else if len(p.expanded) == 0 {
		n.rest.collect(p)
	}
	if depth == p.path.count() {
		n.ending.collect(p)
		return
	}
	n.literals[string(p.path.at(depth))].collect(p, depth+1)
	n.wildcard.collect(p, depth+1)
	n.globs.collect(p, depth)
}

// globIndex finds the globs that a segment could fit by their longer end, so that many cost no more than a few.
type globIndex struct{ byStart, byEnd affixes }

type affixes struct {
	lengths []int // of the keys
	edges   map[string][]globEdge
}

type globEdge struct {
	glob Glob
	to   *node
}

func (g *globIndex) child(glob Glob) *node {
	side, affix := &g.byStart, glob.parts[0]
	if end := glob.parts[len(glob.parts)-1]; len(end) > len(affix) {
		side, affix = &g.byEnd, end
	}
	for _, edge := range side.edges[affix] {
		if slices.Equal(edge.glob.parts, glob.parts) {
			return edge.to
		}
	}
	if side.edges == nil {
		side.edges = map[string][]globEdge{}
	}
	if !slices.Contains(side.lengths, len(affix)) {
		side.lengths = append(side.lengths, len(affix))
	}
	edge := globEdge{glob, &node{}}
	side.edges[affix] = append(side.edges[affix], edge)
	return edge.to
}

func (g *globIndex) collect(p *Probe, depth int) {
	if g == nil {
		return
	}
	segment := view(p.path.at(depth))
	follow := func(edges []globEdge) {
		for _, edge := range edges {
			if edge.glob.matchesLower(segment) {
				edge.to.collect(p, depth+1)
			}
		}
	}
	for _, length := range g.byStart.lengths {
		if length <= len(segment) {
			follow(g.byStart.edges[segment[:length]])
		}
	}
	for _, length := range g.byEnd.lengths {
		if length <= len(segment) {
			follow(g.byEnd.edges[segment[len(segment)-length:]])
		}
	}
}

// group holds rules with the same pattern.
type group struct {
	always      []Candidate
	byHost      map[Host][]Candidate
	longestHost int
	byIP        prefixTree
}

func (g *group) add(match *Match, candidate Candidate) {
	switch {
	case len(match.IPs) > 0:
		for _, prefix := range match.IPs {
			g.byIP.add(prefix, candidate)
		}
	case len(match.Hosts) > 0:
		if g.byHost == nil {
			g.byHost = map[Host][]Candidate{}
		}
		for _, host := range match.Hosts {
			g.byHost[host] = append(g.byHost[host], candidate)
			g.longestHost = max(g.longestHost, len(host))
		}
	default:
		g.always = append(g.always, candidate)
	}
}

func (g *group) collect(p *Probe) {
	if g == nil {
		return
	}
	p.candidates = g.byIP.appendMatches(append(p.candidates, g.always...), p.ip)
	if g.byHost == nil {
		return
	}
	p.candidates = append(p.candidates, g.byHost[Host(p.host)]...)
	for tail := p.host[max(0, len(p.host)-g.longestHost):]; ; tail = tail[1:] {
		dot := bytes.IndexByte(tail, '.')
		if dot < 0 {
			return
		}
		tail = tail[dot:]
		p.candidates = append(p.candidates, g.byHost[Host(tail)]...)
	}
}
