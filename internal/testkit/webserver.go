package testkit

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// WebServer describes a real web server that serves a folder of files and closes connections after an idle second.
// It answers any method on /echo with the text "METHOD /echo?QUERY".
type WebServer struct {
	Name    string
	config  string // of the folder, the address and the lines for TLS
	secure  string // the lines for TLS
	command func(t testing.TB, configFile string) *exec.Cmd
}

// WebServers are the servers that most shops run behind.
var WebServers = []WebServer{nginx, apache}

var nginx = WebServer{
	Name: "nginx",
	config: `daemon off; master_process off; pid %[1]s/pid; error_log stderr;
events {}
http {
	access_log off; keepalive_timeout 1s; client_max_body_size 0;
	client_body_temp_path %[1]s/t; proxy_temp_path %[1]s/t; fastcgi_temp_path %[1]s/t; uwsgi_temp_path %[1]s/t; scgi_temp_path %[1]s/t;
	server {
		root %[1]s/site; ssl_certificate %[1]s/cert.pem; ssl_certificate_key %[1]s/key.pem;
		listen %[2]s %[3]s;
		location = /echo { return 200 "$request_method $request_uri"; }
		location /put/ { dav_methods PUT; create_full_put_path on; }
	}
}
`,
	secure: "ssl",
	command: func(t testing.TB, configFile string) *exec.Cmd {
		return exec.Command(Program(t, "nginx", "nginx", "/usr/sbin/nginx"), "-e", "stderr", "-c", configFile)
	},
}

var apache = WebServer{
	Name: "apache",
	config: `ServerRoot /usr/lib/apache2
LoadModule mpm_event_module modules/mod_mpm_event.so
LoadModule authz_core_module modules/mod_authz_core.so
LoadModule dav_module modules/mod_dav.so
LoadModule dav_fs_module modules/mod_dav_fs.so
LoadModule ssl_module modules/mod_ssl.so
ServerName shop.example
DefaultRuntimeDir %[1]s
PidFile %[1]s/pid
ErrorLog %[1]s/log
DocumentRoot %[1]s/site
KeepAliveTimeout 1
Listen %[2]s
%[3]s
SSLCertificateFile %[1]s/cert.pem
SSLCertificateKeyFile %[1]s/key.pem
DavLockDB %[1]s/locks
<Location /put/>
	Dav on
</Location>
<Location /echo>
	Require all denied
	ErrorDocument 403 "%%{REQUEST_METHOD} %%{REQUEST_URI}?%%{QUERY_STRING}"
</Location>
`,
	secure: "SSLEngine on",
	command: func(t testing.TB, configFile string) *exec.Cmd {
		// -X keeps to one process, so that none outlives the test.
		return exec.Command(Program(t, "apache2-bin", "apache2", "/usr/sbin/apache2"), "-X", "-f", configFile)
	},
}

// Start runs the server until the test ends, and returns its address. Its folder holds the given files, which must
// include cert.pem and key.pem. It serves those under site/, and stores a PUT under /put/.
func (w WebServer) Start(t testing.TB, secure bool, files map[string]string) (address string) {
	t.Helper()
	// Not t.TempDir, which another user cannot enter.
	folder, err := os.MkdirTemp("", "flashgate-"+w.Name+"-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	address = FreeAddress(t)
	if !secure {
		w.secure = ""
	}
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	uploads := filepath.Join(folder, "site", "put")
	if err := errors.Join(os.MkdirAll(uploads, 0o755), os.Chmod(uploads, 0o777)); err != nil {
		t.Fatal(err)
	}
	write("server.conf", fmt.Sprintf(w.config, folder, address, w.secure))
	for name, text := range files {
		write(name, text)
	}
	command := w.command(t, filepath.Join(folder, "server.conf"))
	command.Dir = folder
	if err := withoutRoot(command); err != nil {
		t.Fatal(err)
	}
	Start(t, command)
	AwaitListener(t, address)
	return address
}
