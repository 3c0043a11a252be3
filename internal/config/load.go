package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// maxFileSize bounds the file, and each certificate or key file that it names.
const maxFileSize = 4 << 20

// Load reads and checks the file at path. An error about its content is a *Mistakes that lists them all.
func Load(path string) (*Config, error) {
	text, err := readBounded(path)
	if err != nil {
		return nil, fmt.Errorf("%s: cannot read the config file: %w", path, err)
	}
	return Parse(path, text)
}

// Parse is Load for text that is already in memory. The path only anchors relative paths and messages.
func Parse(path string, text []byte) (*Config, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	r := &reader{folder: filepath.Dir(absolute), fromFile: true}
	var config *Config
	if root := r.parseYAML(text); root != nil {
		config = readConfig(r.value(root, "", root.Line))
		config.Path, config.DataDir = absolute, cmp.Or(config.DataDir, defaultDataDir(absolute))
	}
	if err := r.result(path); err != nil {
		return nil, err
	}
	return config, nil
}

// readBounded leaves the path out of its errors, since a key pasted in the place of a path is a secret.
func readBounded(path string) (text []byte, err error) {
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		text, err = io.ReadAll(io.LimitReader(file, maxFileSize+1))
	}
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, withPath.Err
	}
	if len(text) > maxFileSize {
		return nil, fmt.Errorf("it is larger than %d MiB", maxFileSize>>20)
	}
	return text, err
}

func readConfig(root *value) *Config {
	file := root.section("listen", "tls", "shop", "shops", "trusted_proxies", "proxy_protocol", "secret", "timezone", "path_prefix", "token_ttl",
		"max_body", "max_inspect", "cors", "visitors", "proxy", "shutdown", "log", "redis", "admin", "backend", "rules",
		"cache", "rooms", "buyer", "sales", "orders", "data_dir", "texts", "cookie_domain", "env_file", "admin_url",
		"listen_http", "page")
	root.r.variables = readEnvFile(file.get("env_file"))
	root.r.envFile = file.get("env_file")
	var ports listeners
	c := &Config{
		Listen:         readListen(file.need("listen", "127.0.0.1:8080"), &ports),
		ListenHTTP:     readListenHTTP(file.get("listen_http"), file.get("tls"), &ports),
		Certificates:   readCertificates(file.get("tls")),
		Shop:           readShop(file.get("shop")),
		TrustedProxies: readTrustedProxies(file.get("trusted_proxies")),
		ProxyProtocol:  file.get("proxy_protocol").boolean(false),
		Secrets:        readSecrets(file.get("secret")),
		Timezone:       readTimezone(file.get("timezone")),
		PathPrefix:     readPathPrefix(file.get("path_prefix")),
		CookieDomain:   readCookieDomain(file.get("cookie_domain")),
		TokenTTL:       file.get("token_ttl").period("5m", "1s", "24h"),
		MaxBody:        file.get("max_body").size("64MiB", "1KiB", "1TiB"),
		MaxInspect:     file.get("max_inspect").size("1MiB", "1B", "64MiB"),
		Cache:          readCache(file.get("cache")),
		Visitors:       readVisitors(file.get("visitors")),
		Proxy:          readProxy(file.get("proxy")),
		Fixed:          DefaultBounds,
		Shutdown:       readShutdown(file.get("shutdown")),
		Log:            readLog(file.get("log")),
		Redis:          readRedis(file.get("redis")),
		Admin:          readAdmin(file.get("admin"), &ports),
		AdminURL:       readAdminURL(file.get("admin_url")),
		Backend:        readBackend(file.get("backend"), &ports),
		Orders:         readOrders(file.get("orders")),
		DataDir:        readDataDir(file.get("data_dir")),
		Texts:          readTexts(file.get("texts")),
	}
	c.Shops, c.shopOfHost = readShops(file.get("shops"))
	c.Buyer = readBuyer(file.get("buyer"), c)
	c.CORSOrigins, c.CORSHeaders = readCORS(file.get("cors"))
	if c.ProxyProtocol && len(c.Trusted()) == 0 && !file.get("trusted_proxies").failed {
		file.get("proxy_protocol").failf("is believed only from trusted_proxies, which lists none; add the load balancer's addresses")
	}
	zone := zoneSetting{location: c.Timezone, mistaken: file.get("timezone").failed}
	ids, hasBuyer := uniqueIDs{}, file.get("buyer").given()
	c.Sales, c.Series = readSales(file.get("sales"), ids, zone, c.Admin != nil, c.Buyer)
	c.Rooms = readRooms(file.get("rooms"), ids, zone, hasBuyer, c)
	c.Rules = readRules(file.get("rules"), c.Rooms, hasBuyer)
	root.r.brand.Page = readPage(file.get("page"))
	c.Brand = root.r.brand
	checkBeside(file, c)
	checkSocket(file, c)
	checkRoomRules(file.r, c)
	checkSaleNeeds(file, len(c.Sales)+len(c.Series) > 0)
	if rooms := file.get("rooms"); len(c.Rooms) > 0 && !file.get("secret").given() {
		rooms.r.add(rooms.line, "rooms need a secret to sign tickets; add `secret: ${FLASHGATE_SECRET}` with 32 or more characters")
	}
	return c
}

func checkSaleNeeds(file section, hasSales bool) {
	const buyerFix = "add a buyer section with one of jwt, header, lookup or guest"
	secret, sales, hasBuyer := file.get("secret"), file.get("sales"), file.get("buyer").given()
	if hasSales && !secret.given() {
		sales.r.add(sales.line, "sales need a secret to sign tokens; add `secret: ${FLASHGATE_SECRET}` with 32 or more characters")
	}
	switch {
	case hasBuyer:
	case hasSales:
		sales.r.add(sales.line, "sales need a way to tell buyers apart; "+buyerFix)
	case secret.given() && !file.get("rooms").given():
		secret.r.add(secret.line, "secret turns the sale routes on, and they need a way to tell buyers apart; "+buyerFix)
	}
}
