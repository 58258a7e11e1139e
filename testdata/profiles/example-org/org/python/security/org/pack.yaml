summary: Teaches the shipped SQL rule about our database library.
limits: Sees only calls that name corp.db, and not a function of it that is passed around.

facts:
  sql-injection.sinks:
    - {call: [corp.db.fetch_rows], arg: ["0", statement]}
