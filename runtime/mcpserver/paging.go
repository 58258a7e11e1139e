package mcpserver

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/tidwall/gjson"
)

const (
	// pageBytes leaves room in a result for its notices.
	pageBytes = maxResultBytes - 4<<10
	// smallBytes is the size up to which a field is never cut.
	smallBytes = 512
	// maxRemainders is how many cut fields are kept for read_more. Past maxKeptBytes fewer are, down to as
	// many as one result can have.
	maxRemainders, minRemainders = 128, 12
	maxKeptBytes                 = 64 << 20
)

// more says where the rest of a field is.
type more struct {
	Field  string `json:"field"`
	Unit   string `json:"unit" enum:"items,bytes"`
	Shown  int    `json:"shown"`
	Total  int    `json:"total"`
	Cursor string `json:"cursor"`
}

type page struct {
	Field string `json:"field"`
	Text  string `json:"text" jsonschema:"The next piece: of a text as it is, or of a list as one JSON value a line."`
	Next  string `json:"next_cursor,omitempty" jsonschema:"Absent on the last page."`
}

// pages keeps what did not fit in recent results.
type pages struct{ kept *lru.Cache[string, remainder] }

type remainder struct{ field, text string }

func newPages() *pages {
	kept, _ := lru.New[string, remainder](maxRemainders)
	return &pages{kept}
}

// fit cuts a result down to the cap. A list keeps its first items. A text is whole or absent, since part of a
// program could pass for all of it.
func (p *pages) fit(root *member) ([]more, error) {
	size := len(root.String())
	if size <= pageBytes {
		return nil, nil
	}
	lists, texts := root.large(`[`), root.large(`"`)
	room := pageBytes - (size - sizeOf(lists) - sizeOf(texts))
	if room < 0 {
		return nil, errors.New("the result is too large to send: ask for less, such as one file or folder")
	}
	var cuts []more
	// Findings matter more than code, so the lists are sure of half the room.
	room -= min(sizeOf(lists), room/2)
	for _, text := range texts {
		if len(text.json) <= room {
			room -= len(text.json)
			continue
		}
		whole := gjson.Parse(text.json).Str
		text.omitted = true
		cuts = append(cuts, more{text.path, "bytes", 0, len(whole), p.keep(text.path, whole)})
	}
	room = pageBytes - (len(root.String()) - sizeOf(lists))
	slices.SortStableFunc(lists, func(a, b *member) int { return cmp.Compare(len(a.json), len(b.json)) })
	for i, list := range lists {
		if share := room / (len(lists) - i); len(list.json) > share {
			cuts = append(cuts, p.cut(list, share))
		}
		room -= len(list.json)
	}
	return cuts, nil
}

func (p *pages) cut(list *member, room int) more {
	var items []string
	shown := 0
	for _, item := range gjson.Parse(list.json).Array() {
		items = append(items, item.Raw)
		if room -= len(item.Raw) + 1; room > 0 {
			shown++
		}
	}
	list.json = "[" + strings.Join(items[:shown], ",") + "]"
	return more{list.path, "items", shown, len(items), p.keep(list.path, strings.Join(items[shown:], "\n")+"\n")}
}

// large lists the fields, in objects at any depth, that are worth cutting and whose JSON starts so.
func (m *member) large(start string) (found []*member) {
	if len(m.json) > smallBytes && strings.HasPrefix(m.json, start) {
		return []*member{m}
	}
	for _, inner := range m.members {
		found = append(found, inner.large(start)...)
	}
	return found
}

func sizeOf(members []*member) (size int) {
	for _, m := range members {
		size += len(m.json)
	}
	return size
}

func (p *pages) keep(field, text string) (cursor string) {
	id := rand.Text()
	p.kept.Add(id, remainder{field, text})
	for p.kept.Len() > minRemainders && p.keptBytes() > maxKeptBytes {
		p.kept.RemoveOldest()
	}
	return id + "-0"
}

func (p *pages) keptBytes() (size int) {
	for _, rest := range p.kept.Values() {
		size += len(rest.text)
	}
	return size
}

func (p *pages) read(cursor string) (page, error) {
	id, place, _ := strings.Cut(cursor, "-")
	rest, ok := p.kept.Get(id)
	start, err := strconv.Atoi(place)
	if !ok || err != nil || start < 0 || start >= len(rest.text) {
		return page{}, errors.New("that cursor is unknown or has expired: repeat the call that gave it")
	}
	text := rest.text[start:]
	piece := text[:runeStart(text, min(len(text), pageBytes))]
	for quoted, _ := encode(piece); len(quoted) > pageBytes; quoted, _ = encode(piece) {
		piece = piece[:runeStart(piece, len(piece)*7/8)]
	}
	if len(piece) == len(text) {
		return page{Field: rest.field, Text: piece}, nil
	}
	if end := strings.LastIndexByte(piece, '\n'); end >= 0 {
		piece = piece[:end+1]
	}
	return page{rest.field, piece, fmt.Sprintf("%s-%d", id, start+len(piece))}, nil
}

type pageRequest struct {
	Cursor string `json:"cursor" jsonschema:"A cursor under \"more\" in a result, or the next_cursor of a page."`
}

func (s *Server) addPagingTool() {
	add(s, tool[pageRequest, page]{
		name: "read_more", title: "Read the rest of a result",
		description: `Returns the next page of a field that did not fit in a result, which lists such fields under "more". ` +
			`Call again with next_cursor until there is none, and join the texts exactly as they are. ` +
			`A field that the result listed as masked is masked here too.`,
		run: func(_ context.Context, _ *call, in pageRequest) (page, error) { return s.pages.read(in.Cursor) },
	})
}
