package golang

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"
)

// handler is a small, flawed web program that differs with n.
func handler(n int64) string {
	return fmt.Sprintf(`package main

import (
	"database/sql"
	"encoding/json"
	"log"
	"net/http"
)

var db *sql.DB

func user%[1]d(w http.ResponseWriter, r *http.Request) {
	name := r.URL.Query().Get("name")
	var email string
	if err := db.QueryRow("SELECT email FROM users%[1]d WHERE name = '" + name + "'").Scan(&email); err != nil {
		http.Error(w, "not found", http.StatusNotFound)
		return
	}
	if err := json.NewEncoder(w).Encode(map[string]string{"email": email}); err != nil {
		log.Print(err)
	}
}

func main() {
	http.HandleFunc("/users/%[1]d", user%[1]d)
	log.Fatal(http.ListenAndServe(":8080", nil))
}
`, n)
}

func BenchmarkMeasure(b *testing.B) {
	measure(shared, handler(0))
	var n atomic.Int64
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			if r := measure(shared, handler(n.Add(1))); states(r) != allCompleted || len(r.Findings) == 0 {
				b.Errorf("got %+v", r)
			}
		}
	})
}

func BenchmarkFirstMeasure(b *testing.B) {
	options := Options{CacheDir: b.TempDir()}
	measure(fresh(b, options), handler(0))
	for b.Loop() {
		i := New(options)
		if r := measure(i, handler(1)); states(r) != allCompleted {
			b.Errorf("got %+v", r)
		}
		_ = i.Close()
	}
}

func BenchmarkGoBuild(b *testing.B) {
	chain, err := shared.toolchain(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if out, err := goBuild(b, chain, handler(time.Now().UnixNano())).CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, out)
		}
	}
}
