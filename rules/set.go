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
		set.exemptions[i] = compileExemptions(&list[i])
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

// compileExemptions makes a rule of each unless. A doubtful request gets the less favourable reading: an exemption from
// a refusal is read as an allow, and one from a favour as a deny.
func compileExemptions(owner *Rule) *Set {
	if len(owner.Unless) == 0 {
		return nil
	}
	action := Allow
	if owner.Action == Allow || owner.Action == Cache {
		action = Deny
	}
	list := make([]Rule, len(owner.Unless))
	for i, match := range owner.Unless {
		list[i] = Rule{Match: match, Action: action}
	}
	return Compile(list)
}
