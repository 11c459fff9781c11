extends: ../policy.yaml
for_each: {country: [de, es, fr]}
name: churn-$country-staging
predictions: {path: predictions.csv, where: {country: $country}}
