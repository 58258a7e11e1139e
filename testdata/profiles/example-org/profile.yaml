summary: A company with its own database library, and one of its services, which runs in a container.

deployment: private-network

layers:
  - tier: org
    packs: org
    reweight:
      - rule: log-injection
        severity: high
        reason: Our logs are the audit trail for payments, so a forged entry is fraud.

  - tier: project
    suppress:
      - rule: bandit/B110
        justification: Metrics are best effort in this service, and must never fail a request.
        control: controls/best-effort.py.txt
