summary: Every read of an account names its tenant.
limits: Sees that a tenant is passed, and not that it is the caller's.

rules:
  - id: unscoped-account
    cwe: 639
    severity: high
    message: An account is loaded without a tenant
    attack: A customer changes the id in a request, and reads another company's account.
    remedy: Pass the signed-in user's tenant, as in accounts.load(account_id, tenant=user.tenant).
    overreach: Billing jobs read across tenants on purpose. They call accounts.load_any.
    reference: |
      from corp import accounts


      def balance(user, account_id):
          return accounts.load(account_id, tenant=user.tenant).balance
    match:
      - call: [corp.accounts.load]
        when: [{arg: ["1", tenant], present: false}]
