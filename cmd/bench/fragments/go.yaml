# Functions from which benchmark snippets are composed. The flawed ones are flawed on purpose.
extension: go
layout: |
  package {{if .Program}}main{{else}}service{{end}}

  import (
  {{- range .Imports}}
      "{{.}}"
  {{- end}}
  )
  {{range .Parts}}
  {{.Code}}{{end}}
  {{- if .Program}}
  func main() {
  {{- range .Parts}}
      {{.Use}}
  {{- end}}
  }
  {{- end}}
safe:
  - imports: [context, database/sql, fmt]
    use: _, _ = ListOrdersSALT(context.Background(), nil, "ada")
    code: |
      func ListOrdersSALT(ctx context.Context, db *sql.DB, customer string) ([]int, error) {
          rows, err := db.QueryContext(ctx, "SELECT id FROM orders WHERE customer = ?", customer)
          if err != nil {
              return nil, fmt.Errorf("listing orders: %w", err)
          }
          defer rows.Close()
          var ids []int
          for rows.Next() {
              var id int
              if err := rows.Scan(&id); err != nil {
                  return nil, err
              }
              ids = append(ids, id)
          }
          return ids, rows.Err()
      }
  - imports: [encoding/json, net/http]
    use: http.HandleFunc("/notes", CreateNoteSALT)
    code: |
      func CreateNoteSALT(w http.ResponseWriter, r *http.Request) {
          var note struct {
              Title string `json:"title"`
          }
          if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<20)).Decode(&note); err != nil {
              http.Error(w, "bad request", http.StatusBadRequest)
              return
          }
          if note.Title == "" {
              http.Error(w, "a title is required", http.StatusUnprocessableEntity)
              return
          }
          w.WriteHeader(http.StatusCreated)
      }
  - imports: [bytes, compress/gzip]
    use: _, _ = CompressSALT(nil)
    code: |
      func CompressSALT(data []byte) ([]byte, error) {
          var out bytes.Buffer
          archive := gzip.NewWriter(&out)
          if _, err := archive.Write(data); err != nil {
              return nil, err
          }
          err := archive.Close()
          return out.Bytes(), err
      }
  - imports: [crypto/hmac, crypto/sha256, encoding/base64]
    use: println(VerifySALT(nil, nil, ""))
    code: |
      func VerifySALT(key, body []byte, signature string) bool {
          given, err := base64.StdEncoding.DecodeString(signature)
          if err != nil {
              return false
          }
          mac := hmac.New(sha256.New, key)
          mac.Write(body)
          return hmac.Equal(given, mac.Sum(nil))
      }
  - imports: [bufio, io, sort, strings]
    use: _, _ = TopWordsSALT(strings.NewReader("a b a"))
    code: |
      func TopWordsSALT(r io.Reader) ([]string, error) {
          counts := map[string]int{}
          var words []string
          lines := bufio.NewScanner(r)
          for lines.Scan() {
              for _, word := range strings.Fields(strings.ToLower(lines.Text())) {
                  if counts[word]++; counts[word] == 1 {
                      words = append(words, word)
                  }
              }
          }
          sort.Slice(words, func(i, j int) bool { return counts[words[i]] > counts[words[j]] })
          return words, lines.Err()
      }
  - imports: [encoding/csv, errors, io, strconv, strings]
    use: _, _ = SumColumnSALT(strings.NewReader("1,2"), 1)
    code: |
      func SumColumnSALT(r io.Reader, column int) (float64, error) {
          table, total := csv.NewReader(r), 0.0
          for {
              row, err := table.Read()
              if errors.Is(err, io.EOF) {
                  return total, nil
              }
              if err != nil || column >= len(row) {
                  return 0, errors.Join(errors.New("bad row"), err)
              }
              value, err := strconv.ParseFloat(strings.TrimSpace(row[column]), 64)
              if err != nil {
                  return 0, err
              }
              total += value
          }
      }
  - imports: [context, log/slog, sync, time]
    use: RunJobsSALT(context.Background(), nil)
    code: |
      func RunJobsSALT(ctx context.Context, jobs []func(context.Context) error) {
          ctx, cancel := context.WithTimeout(ctx, time.Minute)
          defer cancel()
          var group sync.WaitGroup
          for i, job := range jobs {
              group.Add(1)
              go func() {
                  defer group.Done()
                  if err := job(ctx); err != nil {
                      slog.Error("job failed", "job", i, "error", err)
                  }
              }()
          }
          group.Wait()
      }
  - imports: [bytes, html/template]
    use: _, _ = RenderListSALT(nil)
    code: |
      func RenderListSALT(items []string) (string, error) {
          page, err := template.New("list").Parse("<ul>{{range .}}<li>{{.}}</li>{{end}}</ul>")
          if err != nil {
              return "", err
          }
          var out bytes.Buffer
          err = page.Execute(&out, items)
          return out.String(), err
      }
  - imports: [regexp, strings]
    use: println(SlugSALT("Hello, world"))
    code: |
      func SlugSALT(title string) string {
          slug := regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(title), "-")
          return strings.Trim(slug, "-")
      }
  - imports: [io/fs, path/filepath]
    use: _, _ = DiskUseSALT(".")
    code: |
      func DiskUseSALT(root string) (map[string]int64, error) {
          sizes := map[string]int64{}
          err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
              if err != nil || entry.IsDir() {
                  return err
              }
              info, err := entry.Info()
              if err == nil {
                  sizes[filepath.Ext(path)] += info.Size()
              }
              return err
          })
          return sizes, err
      }
flawed:
  - cwe: 89
    imports: [database/sql, fmt]
    use: _ = DeleteUserSALT(nil, "ada")
    code: |
      func DeleteUserSALT(db *sql.DB, name string) error {
          query := fmt.Sprintf("DELETE FROM users WHERE name = '%s'", name)
          _, err := db.Exec(query)
          return err
      }
  - cwe: 78
    imports: [os/exec]
    use: _, _ = PingSALT("localhost")
    code: |
      func PingSALT(host string) ([]byte, error) {
          return exec.Command("sh", "-c", "ping -c 1 "+host).Output()
      }
  - cwe: 22
    imports: [os]
    use: _, _ = ReadUploadSALT(os.Args[1])
    code: |
      func ReadUploadSALT(name string) ([]byte, error) {
          return os.ReadFile("uploads/" + name)
      }
  - cwe: 338
    imports: [math/rand/v2, strconv]
    use: println(ResetCodeSALT())
    code: |
      func ResetCodeSALT() string {
          return strconv.Itoa(100000 + rand.IntN(900000))
      }
  - cwe: 295
    imports: [crypto/tls, net/http, time]
    use: NewClientSALT().CloseIdleConnections()
    code: |
      func NewClientSALT() *http.Client {
          transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
          return &http.Client{Transport: transport, Timeout: 10 * time.Second}
      }
  - cwe: 916
    imports: [crypto/md5, fmt]
    use: println(DigestSALT(""))
    code: |
      func DigestSALT(password string) string {
          return fmt.Sprintf("%x", md5.Sum([]byte(password)))
      }
