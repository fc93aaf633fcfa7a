version: v2
modules:
  - path: proto
lint:
  use: [STANDARD, COMMENT_FIELD, COMMENT_MESSAGE, COMMENT_RPC, COMMENT_SERVICE, COMMENT_ENUM]
  # Google's AIPs return the resource itself from the standard methods.
  except: [RPC_RESPONSE_STANDARD_NAME, RPC_REQUEST_RESPONSE_UNIQUE]
breaking:
  use: [FILE]
