// Package packs embeds the shipped rule data.
package packs

import "embed"

// Files holds one folder for each runtime.
//
//go:embed go javascript python
var Files embed.FS
