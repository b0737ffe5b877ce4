intents: []
