package cli

import (
	"fmt"
	"io"
	"net"
	"regexp"
	"strings"

	"flashgate/cli/setup"
)

var connectSteps = map[setup.Kind]string{
	setup.WooCommerce: "Install flashgate's plugin in WordPress, and paste the code into its settings. See docs/woocommerce.md.",
	setup.Vendure:     "Add flashgate's plugin to Vendure, and give it the code. See docs/vendure.md.",
	setup.Other: "Have the shop sign its buyers in, and claim each cart before payment. See docs/checkout.md.\n" +
		"   The code is `fg1.` and base64url of JSON with all that this takes: admin_url, token and buyer_secret.",
}

func printNextSteps(out io.Writer, plan *setup.Plan, connection setup.Connection) {
	file := shellWord(plan.Path)
	fmt.Fprintf(out, "Wrote %s for the shop at %s, and its secrets to %s.\n\n", plan.Path, setup.Origin(plan.Shop), plan.SecretsPath())
	fmt.Fprintf(out, "The connection code is as secret as a password. `flashgate code -c %s` shows it again.\n\n%s\n\n", file, connection.Code())
	fmt.Fprintf(out, "1. Start flashgate: flashgate serve -c %s\n", file)
	fmt.Fprintf(out, "2. Send the shop's visitors to http://%s. See docs/getting-started.md.\n", dialable(plan.Listen))
	fmt.Fprintf(out, "3. %s\n\n", connectSteps[plan.Kind])
	fmt.Fprintf(out, "The console is at http://%s, and takes FLASHGATE_ADMIN_TOKEN from %s.\n", dialable(plan.AdminListen), plan.SecretsPath())
	for _, note := range setupNotes(plan) {
		fmt.Fprintf(out, "\nnote: %s\n", note)
	}
}

// setupNotes name what init cannot know or do for the owner.
func setupNotes(plan *setup.Plan) (notes []string) {
	note := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	if plan.Shop.Path != "" {
		note("flashgate stands in front of the whole server, so %q was left out. If the shop lives under that path, put it before the paths in the file.", plan.Shop.Path)
	}
	if isRemote(plan.Shop) {
		note("%s must stay the shop's own server. If visitors use that name too, and it will lead to flashgate, give `shop` an inner address.", plan.Shop.Host)
	}
	adminHost, _, _ := net.SplitHostPort(dialable(plan.AdminListen))
	listenHost, _, _ := net.SplitHostPort(plan.AdminListen)
	switch address := plan.AdminURL; {
	case address == nil && isRemote(plan.Shop) && setup.IsLocal(adminHost):
		note("this code works only for a shop on this machine. For one elsewhere, set admin_url in the file and print the code again. See docs/getting-started.md.")
	case address == nil:
	case address.Scheme == "https" || isRemote(address) && setup.IsLocal(listenHost):
		note("the shop will call %s. Have your web server pass that on to http://%s.", address, dialable(plan.AdminListen))
	}
	if address := plan.AdminURL; address != nil && address.Scheme == "http" && isRemote(address) && !net.ParseIP(address.Hostname()).IsPrivate() {
		note("the shop's token goes to %s unencrypted. Use https, unless that network is your own.", address)
	}
	if plan.Kind == setup.Vendure && plan.Storefront == nil {
		note("no storefront was named, so the plugin looks for it on the API's own host. For another, set cors.origins and print the code again.")
	}
	if plan.Redis == "" {
		note("without Redis, sales run in this one process, and orders are safe on its disk. For a large crowd, turn on the file's redis line.")
	}
	return notes
}

var plainWord = regexp.MustCompile(`^[\pL\pN_./:\\-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
