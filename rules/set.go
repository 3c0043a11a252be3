package rules

// Set is a list of rules, indexed so that a request costs only as much as the rules that it could meet: first
// by path, then by client address or else by host.
type Set struct {
	Rules []Rule

	conditions [][]condition // by rule
	exemptions []*Set        // by rule; nil without unless
	root       node
	usesPaths  bool
	usesHosts  bool
}

// Candidate is a rule whose path, address, host and method fit a request.
type Candidate struct {
	Rule    int // its place in Set.Rules
	pattern int
}

// Compile indexes rules, which must not change afterwards.
func Compile(list []Rule) *Set {
	set := &Set{Rules: list, conditions: make([][]condition, len(list)), exemptions: make([]*Set, len(list))}
	for i := range list {
		match := &list[i].Match
		set.usesPaths = set.usesPaths || len(match.Paths) > 0
		set.usesHosts = set.usesHosts || len(match.Hosts) > 0
		set.conditions[i] = compileConditions(match.Where)
		set.exemptions[i] = compileExemptions(list[i].Unless)
		patterns := match.Paths
		if len(patterns) == 0 {
			patterns = []Pattern{{rest: true}}
		}
		for j, pattern := range patterns {
			set.root.groupOf(pattern).add(match, Candidate{Rule: i, pattern: j})
		}
	}
	return set
}

// compileExemptions treats each match as a rule that allows.
func compileExemptions(unless []Match) *Set {
	if len(unless) == 0 {
		return nil
	}
	list := make([]Rule, len(unless))
	for i, match := range unless {
		list[i] = Rule{Match: match, Action: Allow}
	}
	return Compile(list)
}
