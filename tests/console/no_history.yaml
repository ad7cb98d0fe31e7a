history.enabled: false
