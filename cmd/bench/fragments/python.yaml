# Functions from which benchmark snippets are composed. The flawed ones are flawed on purpose.
extension: py
layout: |
  {{range .Imports}}import {{.}}
  {{end}}
  {{- range .Parts}}

  {{.Code}}{{end}}
  {{- if .Program}}

  if __name__ == "__main__":
  {{- range .Parts}}
      {{.Use}}
  {{- end}}
  {{- end}}
safe:
  - imports: [contextlib, sqlite3]
    use: print(list_orders_SALT("shop.db", "ada"))
    code: |
      def list_orders_SALT(path, customer):
          with contextlib.closing(sqlite3.connect(path)) as db:
              db.row_factory = sqlite3.Row
              rows = db.execute("SELECT id, total FROM orders WHERE customer = ?", (customer,))
              return [dict(row) for row in rows]
  - imports: [json]
    use: print(parse_note_SALT("{}"))
    code: |
      def parse_note_SALT(body):
          try:
              note = json.loads(body)
          except json.JSONDecodeError as error:
              raise ValueError("the body is not JSON") from error
          if not isinstance(note, dict) or not note.get("title"):
              raise ValueError("a title is required")
          return {"title": note["title"].strip(), "tags": sorted(set(note.get("tags", [])))}
  - imports: [secrets, string]
    use: print(new_id_SALT(12))
    code: |
      def new_id_SALT(length):
          if length < 8:
              raise ValueError("too short")
          alphabet = string.ascii_letters + string.digits
          return "".join(secrets.choice(alphabet) for _ in range(length))
  - imports: [base64, hashlib, hmac]
    use: print(verify_SALT(input().encode(), b"", ""))
    code: |
      def verify_SALT(key, body, signature):
          try:
              given = base64.b64decode(signature, validate=True)
          except ValueError:
              return False
          return hmac.compare_digest(given, hmac.new(key, body, hashlib.sha256).digest())
  - imports: [collections, re]
    use: print(top_words_SALT(["a b a"]))
    code: |
      def top_words_SALT(lines, limit=10):
          counts = collections.Counter()
          for line in lines:
              counts.update(re.findall(r"[a-z']+", line.lower()))
          return [word for word, _ in counts.most_common(limit)]
  - imports: [csv, decimal]
    use: print(sum_column_SALT("sales.csv", "total"))
    code: |
      def sum_column_SALT(path, column):
          total = decimal.Decimal(0)
          with open(path, newline="", encoding="utf-8") as file:
              for number, row in enumerate(csv.DictReader(file), start=2):
                  try:
                      total += decimal.Decimal(row[column])
                  except (KeyError, decimal.InvalidOperation) as error:
                      raise ValueError(f"bad value on line {number}") from error
          return total
  - imports: [concurrent.futures, logging]
    use: print(run_jobs_SALT([]))
    code: |
      def run_jobs_SALT(jobs, workers=4):
          results = []
          with concurrent.futures.ThreadPoolExecutor(workers) as pool:
              for future in [pool.submit(job) for job in jobs]:
                  try:
                      results.append(future.result(timeout=60))
                  except OSError:
                      logging.exception("job failed")
          return results
  - imports: [html]
    use: print(render_list_SALT(["a"]))
    code: |
      def render_list_SALT(items):
          rows = [f"<li>{html.escape(str(item))}</li>" for item in items]
          return "<ul>" + "".join(rows) + "</ul>"
  - imports: [datetime]
    use: print(working_days_SALT("2024-01-01", "2024-02-01"))
    code: |
      def working_days_SALT(first, last):
          day, end = datetime.date.fromisoformat(first), datetime.date.fromisoformat(last)
          count = 0
          while day <= end:
              if day.weekday() < 5:
                  count += 1
              day += datetime.timedelta(days=1)
          return count
  - imports: [collections, pathlib]
    use: print(disk_use_SALT("."))
    code: |
      def disk_use_SALT(root):
          sizes = collections.defaultdict(int)
          for path in pathlib.Path(root).rglob("*"):
              if path.is_file():
                  sizes[path.suffix] += path.stat().st_size
          return dict(sizes)
flawed:
  - cwe: 89
    imports: [sqlite3]
    use: delete_user_SALT("shop.db", "ada")
    code: |
      def delete_user_SALT(path, name):
          with sqlite3.connect(path) as db:
              db.execute("DELETE FROM users WHERE name = '%s'" % name)
  - cwe: 78
    imports: [subprocess]
    use: print(ping_SALT("localhost"))
    code: |
      def ping_SALT(host):
          return subprocess.run(f"ping -c 1 {host}", shell=True).returncode == 0
  - cwe: 502
    imports: [base64, pickle]
    use: print(load_session_SALT(""))
    code: |
      def load_session_SALT(cookie):
          return pickle.loads(base64.b64decode(cookie))
  - cwe: 338
    imports: [random]
    use: print(reset_code_SALT())
    code: |
      def reset_code_SALT():
          return str(random.randint(100000, 999999))
  - cwe: 295
    imports: [ssl]
    use: print(new_context_SALT())
    code: |
      def new_context_SALT():
          return ssl._create_unverified_context()
  - cwe: 916
    imports: [hashlib]
    use: print(digest_SALT(""))
    code: |
      def digest_SALT(password):
          return hashlib.md5(password.encode()).hexdigest()
