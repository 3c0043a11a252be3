//go:build unix

package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"flashgate/internal/config"
	"flashgate/internal/testkit"
)

func TestTheManualPutsARoomInFrontOfAShop(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "openssl", "openssl")
	s, gateway := newEmbeddedSite(t), testkit.FreeAddress(t)
	local := strings.NewReplacer("http://127.0.0.1:3000", s.Shop, "127.0.0.1:8080", gateway, "127.0.0.1:9090", testkit.FreeAddress(t))
	blocks := codeBlocks(t, "../docs/rooms.md", "sh", 2)
	term := openTerminal(t, "PATH="+filepath.Dir(binary(t))+":"+os.Getenv("PATH"))
	term.enter("cd " + s.folder + "\n" + local.Replace(blocks[0]))
	term.await(`"serving"`)

	browse := func(path, ticket string) answer {
		return send(http.MethodGet, "http://"+gateway+path, "", "Accept", "text/html", "Cookie", "flashgate_room_drop="+ticket)
	}
	first := browse("/", "")
	if first.Body != "the shop" || browse("/", first.Header.Get("Flash-Ticket")).Body != "the shop" {
		t.Fatalf("the first visitor got %s", first)
	}
	second := browse("/", "")
	if second.Status != http.StatusTooManyRequests || !strings.Contains(second.Body, "Spring drop") || browse("/payments/done", "").Body != "the shop" {
		t.Fatalf("the second visitor got %s", second)
	}
	term.enter(blocks[1])
	testkit.Eventually(t, "the second visitor is in", func() bool { return browse("/", second.Header.Get("Flash-Ticket")).Body == "the shop" })

	file := "listen: :8080\nshop: http://127.0.0.1:3000\nsecret: " + secret + "\n" + codeBlocks(t, "../docs/rooms.md", "yaml", 2)[0]
	if _, err := config.Parse("room.yaml", []byte(file)); err != nil {
		t.Errorf("the room with a draw: %v", err)
	}
}
