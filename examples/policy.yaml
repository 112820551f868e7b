# A site's own thresholds and severities, for --policy. 'hotsoak explain CODE' shows what each
# rule lets you change.
version: 1
description: Liquid-cooled racks, which should never run warm
rules:
  heat.critical: {limit_c: 85}
  heat.high: {limit_c: 78}
  speed.slow: {percent: 10}
  # No other job may be on a node that is being checked.
  device.shared: {severity: fault}
