package cli

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"flashgate/tier"
)

// describeTierList gives a line for each tier, and one for the buyers whom none fits. Only the first has a label.
func describeTierList(tiers tier.List, add func(label, line string)) {
	if len(tiers) > 0 && len(tiers[len(tiers)-1].Where) > 0 {
		tiers = append(slices.Clone(tiers), tier.Tier{Name: "all others", Chances: tier.One})
	}
	label := "tiers"
	for _, each := range tiers {
		line, joint := each.Name+": chances "+each.Chances.String(), " if "
		for _, claim := range slices.Sorted(maps.Keys(each.Where)) {
			test, _ := json.Marshal(each.Where[claim])
			line, joint = line+joint+claim+" "+strings.NewReplacer(`":`, " ", `"`, "", "{", "", "}", "", ",", ", ").Replace(string(test)), " and "
		}
		add(label, printable(line))
		label = ""
	}
}
