// Package packs embeds the shipped rule data.
package packs

import "embed"

// Files holds the general pack, and one folder for each runtime.
//
//go:embed general go javascript python compose credentials dockerfile shell sql
var Files embed.FS
