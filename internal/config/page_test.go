package config

import (
	"path/filepath"
	"strings"
	"testing"

	"flashgate/internal/brand"
)

const logoSVG = `<svg xmlns="http://www.w3.org/2000/svg"/>`

func TestAPagesFilesAreBounded(t *testing.T) {
	folder := t.TempDir()
	parse := func(page string) error {
		_, err := Parse(filepath.Join(folder, "shop.yaml"), []byte(gatewayOnly+page))
		return err
	}
	for _, c := range []struct {
		key, name, content, want string
		size                     int
	}{
		{"logo", "logo.svg", logoSVG, "more than 512 KiB; scale", brand.MaxLogo},
		{"css", "shop.css", "", "more than 512 KiB; keep", brand.MaxStyle},
		{"template", "shop.html", brand.Mark, "more than 20 KiB; every page", brand.MaxTemplate},
	} {
		page, largest := "page: {"+c.key+": "+c.name+"}", c.content+strings.Repeat(" ", c.size-len(c.content))
		writeFile(t, filepath.Join(folder, c.name), largest+" ")
		wantMistake(t, parse(page), c.want)
		if writeFile(t, filepath.Join(folder, c.name), largest); parse(page) != nil {
			t.Errorf("%s of %d bytes: %v", c.key, c.size, parse(page))
		}
	}
}

func TestASaleFromTheAPIChoosesOnlyAmongTheConfigsFiles(t *testing.T) {
	folder := t.TempDir()
	unnamed := filepath.Join(folder, "unnamed.svg")
	writeFile(t, unnamed, logoSVG)
	writeFile(t, filepath.Join(folder, "logo.svg"), logoSVG)
	cfg := must(Parse(filepath.Join(folder, "shop.yaml"), []byte(gatewayOnly+"page: {logo: logo.svg}")))
	for page, want := range map[string]string{
		`{"logo": "logo.svg", "accent": "#fc0", "css": "OFF"}`: "",
		`{"logo": "unnamed.svg"}`:                              `page.logo is "unnamed.svg", which no page.logo in the config file names`,
		`{"logo": "` + filepath.ToSlash(unnamed) + `"}`:        "which no page.logo",
		`{"template": "logo.svg"}`:                             "which no page.template",
		`{"css": "../missing.css"}`:                            "which no page.css",
		`{"accent": "#fff}body{"}`:                             "page.accent is",
	} {
		terms, err := ParseSale("a", []byte(`{"title": "T", "price": "1", "currency": "EUR", "stock": 1,
			"starts_at": "2030-01-01T10:00:00Z", "ends_at": "2030-01-01T11:00:00Z", "page": `+page+`}`), nil, Buyer{})
		if err == nil {
			err = cfg.CheckPage(terms.Page)
		}
		if want != "" {
			wantMistake(t, err, want)
		} else if err != nil || terms.Page != (brand.Page{Logo: "logo.svg", Accent: "#fc0", CSS: brand.Off}) {
			t.Errorf("got %+v, %v", terms.Page, err)
		}
	}
}
