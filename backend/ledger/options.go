package ledger

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// Check reads a database URL as New does, and touches neither network nor database. What is wrong only with this
// machine's files is a warning, since the worker may run on another.
func Check(address string) (warnings []string, err error) {
	opened, err := connect(address)
	if _, local := errors.AsType[*fs.PathError](err); local {
		return []string{"no worker can start on this machine: " + err.Error()}, nil
	}
	if err != nil {
		return nil, err
	}
	return opened.warnings, opened.db.Close()
}

// foldName spells an option's name in one way, as programs differ in case and separators.
func foldName(name string) string {
	return strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(name))
}

// whyForeign explains an option that other programs put into a database's URL, and that is safe to leave out.
// For any other it returns "".
func whyForeign(name string) string {
	switch foldName(name) {
	case "connectionlimit", "pool", "poolsize", "pooltimeout", "poolmaxconns", "poolminconns", "poolminidleconns",
		"poolmaxconnlifetime", "poolmaxconnlifetimejitter", "poolmaxconnidletime", "poolhealthcheckperiod", "poolpingtimeout",
		"maxconnectionlifetime", "maxidleconnectionlifetime", "connmaxage", "reconnect", "autoreconnect":
		return fmt.Sprintf("each worker keeps its own pool of up to %d connections", maxConnections)
	case "pgbouncer", "preparedstatements", "preparethreshold", "statementcachesize", "statementcachecapacity",
		"descriptioncachecapacity", "defaultqueryexecmode", "interpolateparams":
		return "flashgate keeps no prepared statements, so a pooler needs no option"
	case "timeout", "sockettimeout", "readtimeout", "writetimeout":
		return "flashgate sets its own time-outs"
	case "charset", "encoding", "characterencoding", "useunicode", "collation":
		return "text is always UTF-8"
	case "parsetime", "loc", "servertimezone":
		return "times are always UTC"
	case "serverversion", "supa", "uselibpqcompat", "allowpublickeyretrieval":
		return "it is for another program's driver"
	}
	return ""
}

func ignored(name, why string) string {
	return fmt.Sprintf("orders.database's option %s is ignored: %s", name, why)
}

// acceptsAnyCertificate reads Prisma's option sslaccept.
func acceptsAnyCertificate(value string) (bool, error) {
	if value != "strict" && value != "accept_invalid_certs" {
		return false, errors.New("the option sslaccept must be strict or accept_invalid_certs")
	}
	return value != "strict", nil
}
