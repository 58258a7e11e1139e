// Package scripts embeds the shipped strategies, their modules and their LuaLS definitions.
package scripts

import "embed"

// Files holds the strategies at its top, and modules and definitions in folders.
//
//go:embed *.lua */*.lua
var Files embed.FS
