// Package packs embeds the shipped rule data.
package packs

import "embed"

// Files holds one folder for each runtime.
//
//go:embed go python
var Files embed.FS
