summary: Blanket grants, superusers and literal passwords in SQL scripts for PostgreSQL, MySQL and SQL Server.
limits: Knows quoting and comments, but no grammar, so a misspelt statement is read without complaint. It does not see a
  password in the rows of an INSERT, or a statement that is put together from pieces. It guesses whether a backslash
  escapes a quote, and a wrong guess can hide a statement.

rules:
  - id: grant-all
    cwe: 269
    severity: medium
    message: An account is granted every privilege
    attack: One injected statement, or one leaked password, can then drop or rewrite all that the grant covers.
    remedy: Grant only the operations that the account uses, such as SELECT, INSERT, UPDATE and DELETE.
    overreach: The account that runs migrations needs to change the schema. Keep it apart from the application's.
    match:
      - {call: [GRANT], when: [{arg: [line], text: '^(ALL|CONTROL)\b'}]}
  - id: database-superuser
    cwe: 250
    severity: high
    message: An account is made a superuser of the database server
    attack: One injected statement reads every database, and can often read files or run commands on the server.
    remedy: Create an ordinary account, and grant it only what it uses in its own database.
    overreach: An administrator's own account needs it, as does installing some extensions.
    match:
      - {call: [CREATE, ALTER], when: [{arg: [line], text: '^(ROLE|USER) .+ SUPERUSER\b|^SERVER ROLE (\[ )?SYSADMIN (\] )?ADD\b'}]}
      - {call: [GRANT], when: [{arg: [line], text: '^ALL (PRIVILEGES )?ON \* \. \* |(^|, )(SUPER|DBA|SYSDBA|POSTGRES|RDS_SUPERUSER|PG_EXECUTE_SERVER_PROGRAM|CONTROL SERVER) (,|ON \*|TO )'}]}
      - {call: [string], when: [{arg: ["0"], is: '(?i)sysadmin'}, {arg: [after], text: 'SP_ADDSRVROLEMEMBER|@ ROLENAME =$'}]}
  - bind: hardcoded-credential
    remedy: Pass the password in when the script runs, as psql's :'password' or sqlcmd's $(password), and change it if it was ever real.
    overreach: A throwaway database for local tests may have a fixed password.
    match:
      - call: [string]
        when:
          - any:
              - {arg: [after], text: '\bIDENTIFIED (WITH \S+ )?(BY|BY PASSWORD|AS)$|(^|[^.] )(OLD_)?PASSWORD( \()?$|PASSWORD FOR .* =$|@ (PASSWD|RMTPASSWORD) =$|\bSP_ADDLOGIN \? ,$'}
              - {arg: [after], text: '\b(WITH|BY|SET|,) (PASSWORD|SECRET) =$|\b(MASTER|SOURCE)_PASSWORD =$'}
          - not: {arg: ["0"], text: '^$|^(\$[{(]|\$\w+$|<.*>$|%\w*%?$|__\w+__$|@\w+@$)|\{\{'}
          - not: {arg: [verb], is: SELECT|INSERT}
      - {call: [CREATE, ALTER], when: [{arg: [line], text: '^USER \S+ IDENTIFIED BY \w+( |$)', not: {text: 'BY (RANDOM )?PASSWORD|BY VALUES'}}]}
