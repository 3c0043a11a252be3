package setup

import (
	"crypto/rand"
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"text/template"

	"flashgate/internal/config"
)

//go:embed *.yaml
var templates embed.FS

// fields are what the templates can use. An address is an origin with no trailing slash, or empty.
type fields struct {
	EnvFile, Database             string
	Listen, AdminListen, AdminURL string
	Shop, Storefront              string
	Redis                         bool
	RedisMode                     config.RedisMode // empty for a single server
	RedisPrefix                   string
	BuyerSecret                   string // a ready YAML value
}

// CheckPaths refuses a plan that would overwrite a file.
func (p *Plan) CheckPaths() error {
	if p.Path == "" || os.IsPathSeparator(p.Path[len(p.Path)-1]) || strings.EqualFold(p.Path, p.SecretsPath()) {
		return errors.New("-c must name a YAML file, such as flashgate.yaml")
	}
	for _, path := range []string{p.Path, p.SecretsPath()} {
		if _, err := os.Lstat(path); err == nil {
			return fmt.Errorf("%s exists, and init never overwrites a file; name another with -c FILE\n"+
				"To see the connection code of a file again, run flashgate code -c FILE", path)
		}
	}
	return nil
}

// Write makes both files and reads them back as serve will. After an error neither is there.
func (p *Plan) Write() (_ *config.Config, err error) {
	if err := p.chooseListeners(); err != nil {
		return nil, err
	}
	text, err := p.render()
	if err != nil {
		return nil, err
	}
	// The secrets come first, so that a config file never lacks them.
	if err := create(p.SecretsPath(), p.newSecrets(), 0o600); err != nil {
		return nil, err
	}
	settings, err := config.Parse(p.Path, []byte(text))
	if mistakes, ok := errors.AsType[*config.Mistakes](err); ok {
		mistakes.Path = "" // there is no file in which to look the lines up
	} else if err == nil {
		err = create(p.Path, text, 0o644)
	}
	if err != nil {
		return nil, errors.Join(err, os.Remove(p.SecretsPath()))
	}
	return settings, nil
}

func (p *Plan) render() (string, error) {
	names := []string{"head.yaml", string(p.Kind) + ".yaml"}
	parsed, err := template.New("").Funcs(template.FuncMap{"value": yamlValue}).ParseFS(templates, names...)
	if err != nil {
		return "", err
	}
	data := fields{
		EnvFile: filepath.Base(p.SecretsPath()), Database: "sqlite:" + p.databaseName(),
		Listen: p.Listen, AdminListen: p.AdminListen, Shop: Origin(p.Shop), Storefront: Origin(p.Storefront),
		Redis: p.Redis != "", RedisMode: redisMode(p.Redis),
		// A new database must not meet the sales that another file has left in the same Redis.
		RedisPrefix: "flashgate-" + randomHex(4),
		BuyerSecret: `"${FLASHGATE_BUYER_SECRET}"`,
	}
	if p.AdminURL != nil {
		data.AdminURL = p.AdminURL.String()
	}
	var text strings.Builder
	for _, name := range names {
		if err := parsed.ExecuteTemplate(&text, name, data); err != nil {
			return "", err
		}
	}
	return text.String(), nil
}

// databaseName keeps two files in one folder from sharing their orders.
func (p *Plan) databaseName() string {
	if name := filepath.Base(p.stem()); name != "flashgate" {
		return name + "-orders.db"
	}
	return "orders.db"
}

func (p *Plan) newSecrets() string {
	text := "# Secrets of flashgate. Keep a backup, and keep this file out of version control.\n" +
		"FLASHGATE_SECRET=" + randomHex(32) + "\n" +
		"# Opens the console and the whole admin API.\n" +
		"FLASHGATE_ADMIN_TOKEN=" + randomHex(16) + "\n" +
		"# The connection code holds these two.\n" +
		"FLASHGATE_SHOP_TOKEN=" + randomHex(16) + "\n" +
		"FLASHGATE_BUYER_SECRET=" + randomHex(32) + "\n"
	if p.Redis != "" {
		text += "FLASHGATE_REDIS_URL=" + p.Redis + "\n"
	}
	return text
}

// Origin is the address without its path, or empty for nil.
func Origin(address *url.URL) string {
	if address == nil {
		return ""
	}
	return address.Scheme + "://" + address.Host
}

func redisMode(address string) config.RedisMode {
	_, options, _ := strings.Cut(address, "?")
	switch query, _ := url.ParseQuery(options); {
	case query.Has("master_name"):
		return config.Sentinel
	case query.Has("addr"):
		return config.Cluster
	}
	return ""
}

// yamlValue quotes text so that the config's reader gets it back as it is. YAML has all of Go's escapes.
func yamlValue(text string) string { return strconv.Quote(strings.ReplaceAll(text, "${", "$${")) }

func randomHex(size int) string {
	random := make([]byte, size)
	rand.Read(random)
	return hex.EncodeToString(random)
}

// create writes a file that does not exist yet, whole or not at all.
func create(path, text string, mode fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return fmt.Errorf("cannot create %s: %w", path, errors.Unwrap(err))
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
