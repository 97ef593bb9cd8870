tls: { enabled: false }
networkPolicy: { enabled: false }
monitoring: { operator: false, dashboards: false }
