package store

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"
)

// askPasswords is a server that asks each client for its password in clear, and hangs up.
func askPasswords(t *testing.T) (address string, passwords chan string) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	passwords = make(chan string, 100)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			backend := pgproto3.NewBackend(conn, conn)
			_, _ = backend.ReceiveStartupMessage()
			backend.Send(&pgproto3.AuthenticationCleartextPassword{})
			_ = backend.Flush()
			if message, err := backend.Receive(); err == nil {
				passwords <- message.(*pgproto3.PasswordMessage).Password
			}
			_ = conn.Close()
		}
	}()
	return listener.Addr().String(), passwords
}

func TestAFolderCannotChooseWhoGetsAPassword(t *testing.T) {
	for name, c := range map[string]struct {
		url, pghost, pgpass, want string
		typed                     bool
	}{
		"a folder":               {url: "SERVER/d?"},
		"a typed URL":            {url: "SERVER/d?", typed: true, want: "variable"},
		"PGHOST names it":        {url: "SERVER/d?", pghost: "127.0.0.1", want: "variable"},
		"PGHOST names another":   {url: "SERVER/d?", pghost: "ABSENT"},
		"the query moves it":     {url: "/d?host=127.0.0.1&port=PORT&", pghost: "ABSENT"},
		"a second host":          {url: "/d?host=ABSENT,127.0.0.1&port=PORT&", pghost: "ABSENT"},
		"a service's password":   {url: "SERVER/d?service=mine&"},
		"pgpass names it":        {url: "SERVER/d?", pgpass: "127.0.0.1:*:*:*:file", want: "file"},
		"pgpass names the first": {url: "/d?host=ABSENT,127.0.0.1&port=PORT&", pgpass: "localhost:*:*:*:file"},
	} {
		t.Run(name, func(t *testing.T) {
			server, passwords := askPasswords(t)
			dir := t.TempDir()
			_, port, _ := net.SplitHostPort(server)
			fill := strings.NewReplacer("SERVER", server, "PORT", port, "ABSENT", filepath.Join(dir, "absent")).Replace
			url := fill("postgres://lab@" + c.url + "sslmode=disable")
			for file, text := range map[string]string{pointerFile: url, "pgpass": c.pgpass, "services": "[mine]\npassword=service"} {
				check(os.WriteFile(filepath.Join(dir, file), []byte(text+"\n"), 0o600))
			}
			t.Setenv("PGPASSWORD", "variable")
			t.Setenv("PGHOST", fill(c.pghost))
			t.Setenv("PGPASSFILE", filepath.Join(dir, "pgpass"))
			t.Setenv("PGSERVICEFILE", filepath.Join(dir, "services"))
			if c.typed {
				_, _ = Open(t.Context(), url)
			} else {
				_, _ = Open(t.Context(), dir)
				_, _ = Create(t.Context(), dir, "")
			}
			if len(passwords) == 0 {
				t.Fatal("nothing connected")
			}
			for len(passwords) > 0 {
				if got := <-passwords; got != c.want {
					t.Errorf("the server got the password %q, want %q", got, c.want)
				}
			}
		})
	}
}
