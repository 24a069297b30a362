AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: docweir keeps an Amazon Bedrock knowledge base true to a bucket of documents.

Metadata:
  cfn-lint: {config: {ignore_checks: [W1100, W1101]}}  # `sam build` expands YAML's anchors
  AWS::CloudFormation::Interface:
    ParameterGroups:
      - {Label: {default: Running}, Parameters: [Architecture, SyncSeconds, CheckSchedule, ReconcileSchedule, DailyDollars]}
      - {Label: {default: Reading and indexing}, Parameters: [Parser, BdaQuotas, ModelId, EmbeddingModel, VectorStore, IndexRoute, NativeSources, NativeChunking, NativePrompt]}
      - {Label: {default: Changing the index}, Parameters: [SecondVectorStore, SecondEmbeddingModel, SecondIndexRoute, SecondKmsKeyArn, AllowBlankSearch]}
      - {Label: {default: What you already have}, Parameters: [ExistingInbox, ExistingKnowledgeBase, KnowledgeBaseLogs, KmsKeyArn]}
      - {Label: {default: Search and MCP over HTTP}, Parameters: [EndpointIssuer, EndpointAudience, EndpointClaims, EndpointRequestsPerSecond]}

Parameters:
  Architecture:
    Type: String
    Default: arm64
    AllowedValues: [arm64, x86_64]
    Description: Of the functions. Give `sam build` the same value, or the deploy is refused.
  SyncSeconds:
    Type: Number
    Default: 10
    MinValue: 1
    MaxValue: 300
    Description: How long changes are gathered into one ingestion job, and how often the job is polled. IndexRoute=direct always uses 1.
  CheckSchedule:
    Type: String
    Default: rate(1 hour)
    Description: How often the policy's golden cases run.
  ReconcileSchedule:
    Type: String
    Default: rate(15 minutes)
    Description: How often inbox, ledger and index are compared, and lag is compared with the freshness targets.
  DailyDollars:
    Type: Number
    Default: 50
    MinValue: 0
    Description: An alarm goes off when parsers and models cost more than this in a day. It stops nothing.

  Parser:
    Type: String
    Default: auto
    AllowedValues: [auto, bda, textract, model]
    Description: Where hard pages go. auto is Bedrock Data Automation, in the Regions where it keeps to one geography. AWS may keep what Textract is sent, unless your organization has opted out.
  BdaQuotas:
    Type: String
    Default: ""
    AllowedPattern: ^((documents|images|video|audio|versions)=[1-9][0-9]*(,(documents|images|video|audio|versions)=[1-9][0-9]*)*)?$
    ConstraintDescription: must be like documents=25,audio=10. The names are documents, images, video, audio and versions
    Description: Quotas of Bedrock Data Automation that AWS has raised for you, such as documents=25,audio=10. Empty uses the Region's defaults.
  ModelId:
    Type: String
    Default: auto
    MinLength: 1
    Description: A Converse model or inference profile that takes images, for pages, answers and the native model parser. auto is Nova 2 Lite, through the Region's geographic profile.
  EmbeddingModel:
    Type: String
    Default: titan2-1024
    AllowedValues: [titan2-1024, titan2-512, titan2-256, cohere-english, cohere-multilingual, nova-multimodal]
    Description: What turns chunks into vectors. nova-multimodal also finds pictures by their look. With ExistingKnowledgeBase, name the model that it has.
  VectorStore:
    Type: String
    Default: s3vectors
    AllowedValues: [s3vectors, opensearch, managed]
    Description: opensearch (Serverless) costs about $175 a month even when idle. managed is a Bedrock managed knowledge base, which needs IndexRoute=direct.
  IndexRoute:
    Type: String
    Default: chunker
    AllowedValues: [chunker, direct]
    Description: How chunks reach the index. chunker runs ingestion jobs, which suit large loads. direct sends each chunk by API, so an upload is live in seconds.
  NativeSources:
    Type: String
    Default: none
    # Never three: a knowledge base takes five data sources, and a replacement needs room for both old and new.
    AllowedValues: [none, default, bda, model, default+bda, default+model, bda+model]
    Description: Further data sources, named after Bedrock's parser, for collections with `native`. See docs/how-to/manage-stack.md.
  NativeChunking:
    Type: String
    Default: FIXED_SIZE-300-20
    AllowedPattern: (FIXED_SIZE-([2-9]\d|[1-9]\d\d|[1-7]\d{3}|8000)-[1-9]\d?|HIERARCHICAL-([1-7]\d{3}|8000)-[1-9]\d\d-[1-9]\d?|SEMANTIC-([2-9]\d|[1-9]\d\d|[1-7]\d{3}|8000)-[01]-[5-9]\d)
    ConstraintDescription: must be FIXED_SIZE-<tokens 20-8000>-<overlap percent 1-99>, HIERARCHICAL-<parent tokens 1000-8000>-<child tokens 100-999>-<overlap tokens 1-99> or SEMANTIC-<tokens 20-8000>-<buffer 0-1>-<breakpoint percentile 50-99>
    Description: How Bedrock chunks in those data sources. A change replaces them, and their files are parsed again.
  NativePrompt:
    Type: String
    Default: ""
    AllowedPattern: (v\d{1,4}:[\s\S]+)?
    ConstraintDescription: 'must start with a version, as in "v1: Transcribe every page."'
    Description: The model parser's instructions, after a version such as "v1:". Raise it with each change, as it names the data source.

  SecondVectorStore:
    Type: String
    Default: none
    AllowedValues: [none, s3vectors, opensearch, managed]
    Description: Makes a second, empty index on this store. `docweir reindex start` fills it and moves search to it.
  SecondEmbeddingModel:
    Type: String
    Default: titan2-1024
    AllowedValues: [titan2-1024, titan2-512, titan2-256, cohere-english, cohere-multilingual, nova-multimodal]
    Description: As EmbeddingModel, for the second index.
  SecondIndexRoute:
    Type: String
    Default: chunker
    AllowedValues: [chunker, direct]
    Description: As IndexRoute, for the second index.
  SecondKmsKeyArn:
    Type: String
    Default: ""
    AllowedPattern: ^(none|arn:aws[a-z-]*:kms:[a-z0-9-]+:[0-9]{12}:key/[A-Za-z0-9-]+)?$
    ConstraintDescription: must be none or the ARN of a key, not its id or an alias
    Description: A customer-managed key for the second index, or none. A stack that has KmsKeyArn must say which.
  AllowBlankSearch:
    Type: String
    Default: ""
    Description: A deploy that would replace an index in use is refused, unless it gives this a new value, such as today's date. Search is then blank until all is published again.

  ExistingInbox:
    Type: String
    Default: ""
    AllowedPattern: ^([a-z0-9][a-z0-9.-]{1,61}[a-z0-9](:[^/:*?$][^:*?$]*/)?)?$
    ConstraintDescription: must be BUCKET or BUCKET:PREFIX/, as in acme-files:docs/ (no s3://, and no other colon, star or $)
    Description: BUCKET or BUCKET:PREFIX/ to watch, versioned or not. Empty makes a bucket.
  ExistingKnowledgeBase:
    Type: String
    Default: ""
    AllowedPattern: ^([0-9A-Za-z]{10}:[\w+=,.@-]{1,64})?$
    ConstraintDescription: must be ID:ROLE, the knowledge base's id and the name of its role. `docweir check --setup` finds it
    Description: ID:ROLE of a knowledge base to add our data source to. Empty makes one.
  KnowledgeBaseLogs:
    Type: String
    Default: auto
    MinLength: 1
    Description: Where Bedrock's reasons come from. auto delivers the logs of the stack's own knowledge base only. Or deliver, none, or the log group that already receives them.
  KmsKeyArn:
    Type: String
    Default: ""
    AllowedPattern: ^(arn:aws[a-z-]*:kms:[a-z0-9-]+:[0-9]{12}:key/[A-Za-z0-9-]+)?$
    ConstraintDescription: must be the ARN of a key, not its id or an alias
    Description: A customer-managed key for all that the stack stores. Its policy needs the statements in docs/how-to/manage-stack.md.
  EndpointIssuer:
    Type: String
    Default: ""
    AllowedPattern: ^(https://\S+|http://127\.0\.0\.1:[0-9]+)?$
    ConstraintDescription: must be the https URL of an OpenID Connect issuer, exactly as its tokens give it in "iss"
    Description: Your token issuer. Give it to serve search and MCP over HTTP. If it is empty, no endpoint is made.
  EndpointAudience:
    Type: String
    Default: ""
    Description: What a token for this endpoint has in "aud". If it is empty, that is the endpoint's own MCP URL.
  EndpointClaims:
    Type: String
    Default: tenant,groups
    AllowedPattern: ^[^,]+,[^,]+$
    ConstraintDescription: must be two claim names with a comma between them
    Description: The token's claim that names the caller's tenant, then the one that lists the caller's audiences.
  EndpointRequestsPerSecond:
    Type: Number
    Default: 10
    MinValue: 1
    Description: The limit for each route of the endpoint, over all callers. Requests above it get status 429.

# Generated by `python -m scripts.regions`, from model/regions.py and deployment/region_rules.py.
Rules:
  RegionHasKnowledgeBases:
    Assertions:
      - Assert: {Fn::Contains: [[us-east-1, us-east-2, us-west-2, ca-central-1, sa-east-1, eu-central-1, eu-central-2, eu-north-1, eu-south-1, eu-south-2, eu-west-1, eu-west-2, eu-west-3, ap-northeast-1, ap-northeast-2, ap-northeast-3, ap-south-1, ap-south-2, ap-southeast-1, ap-southeast-2, us-gov-east-1, us-gov-west-1], !Ref AWS::Region]}
        AssertDescription: This Region has no Bedrock knowledge bases. Deploy in one that docs/reference/stack.md lists.
  RegionHasTitan:
    RuleCondition: !And [{Fn::Contains: [[titan2-1024, titan2-512, titan2-256], !Ref EmbeddingModel]}, !Equals [!Ref ExistingKnowledgeBase, ""]]
    Assertions:
      - Assert: {Fn::Contains: [[us-east-1, us-east-2, us-west-2, ca-central-1, sa-east-1, eu-central-1, eu-central-2, eu-north-1, eu-south-1, eu-south-2, eu-west-1, eu-west-2, eu-west-3, ap-northeast-1, ap-northeast-2, ap-northeast-3, ap-south-1, ap-south-2, ap-southeast-2, us-gov-east-1, us-gov-west-1], !Ref AWS::Region]}
        AssertDescription: Knowledge bases in this Region cannot use Titan Text Embeddings V2. Set EmbeddingModel to a model that the table of Regions in the docs lists for it.
  RegionHasCohereEnglish:
    RuleCondition: !And [!Equals [!Ref EmbeddingModel, "cohere-english"], !Equals [!Ref ExistingKnowledgeBase, ""]]
    Assertions:
      - Assert: {Fn::Contains: [[us-east-1, us-west-2, ca-central-1, sa-east-1, eu-central-1, eu-west-1, eu-west-2, eu-west-3, ap-northeast-1, ap-south-1, ap-southeast-1, ap-southeast-2], !Ref AWS::Region]}
        AssertDescription: Knowledge bases in this Region cannot use Cohere Embed English. Set EmbeddingModel to a model that the table of Regions in the docs lists for it.
  RegionHasCohereMultilingual:
    RuleCondition: !And [!Equals [!Ref EmbeddingModel, "cohere-multilingual"], !Equals [!Ref ExistingKnowledgeBase, ""]]
    Assertions:
      - Assert: {Fn::Contains: [[us-east-1, us-west-2, ca-central-1, sa-east-1, eu-central-1, eu-west-1, eu-west-2, eu-west-3, ap-northeast-1, ap-south-1, ap-southeast-1, ap-southeast-2], !Ref AWS::Region]}
        AssertDescription: Knowledge bases in this Region cannot use Cohere Embed Multilingual. Set EmbeddingModel to a model that the table of Regions in the docs lists for it.
  RegionHasNovaEmbeddings:
    RuleCondition: !And [!Equals [!Ref EmbeddingModel, "nova-multimodal"], !Equals [!Ref ExistingKnowledgeBase, ""]]
    Assertions:
      - Assert: !Equals [!Ref AWS::Region, "us-east-1"]
        AssertDescription: Knowledge bases in this Region cannot use Nova Multimodal Embeddings. Set EmbeddingModel to a model that the table of Regions in the docs lists for it.
  RegionHasOpenSearchIndex:
    RuleCondition: !And [!Equals [!Ref VectorStore, "opensearch"], !Equals [!Ref ExistingKnowledgeBase, ""]]
    Assertions:
      - Assert: {Fn::Contains: [[us-east-1, us-east-2, us-west-2, eu-central-1, eu-north-1, eu-south-2, eu-west-1, ap-northeast-1, ap-south-1, ap-southeast-1, ap-southeast-2], !Ref AWS::Region]}
        AssertDescription: CloudFormation cannot create an OpenSearch index in this Region. Set VectorStore=s3vectors, or create the knowledge base yourself and set ExistingKnowledgeBase.
  RegionHasManagedKnowledgeBases:
    RuleCondition: !Equals [!Ref VectorStore, "managed"]
    Assertions:
      - Assert: {Fn::Contains: [[us-east-1, us-west-2, eu-central-1, eu-west-1, eu-west-2, ap-northeast-1, ap-southeast-2], !Ref AWS::Region]}
        AssertDescription: This Region has no managed knowledge bases that take direct calls. Set VectorStore=s3vectors.
  ManagedIsDirect:
    RuleCondition: !Equals [!Ref VectorStore, "managed"]
    Assertions:
      - Assert: !Equals [!Ref IndexRoute, "direct"]
        AssertDescription: A managed knowledge base cannot call the chunker. Set IndexRoute=direct and NativeSources=none.
      - Assert: !Equals [!Ref NativeSources, "none"]
        AssertDescription: A managed knowledge base cannot call the chunker. Set IndexRoute=direct and NativeSources=none.
  ManagedHasItsModel:
    RuleCondition: !Equals [!Ref VectorStore, "managed"]
    Assertions:
      - Assert: {Fn::Contains: [[titan2-1024, cohere-english, cohere-multilingual], !Ref EmbeddingModel]}
        AssertDescription: VectorStore=managed needs a text model with 1,024 dimensions. Set EmbeddingModel=titan2-1024.
  RegionHasDefaultModel:
    RuleCondition: !Equals [!Ref ModelId, "auto"]
    Assertions:
      - Assert: {Fn::Contains: [[us-east-1, us-east-2, us-west-1, us-west-2, ca-central-1, eu-central-1, eu-north-1, eu-south-1, eu-south-2, eu-west-1, eu-west-3, ap-northeast-1], !Ref AWS::Region]}
        AssertDescription: The default model has no geographic inference profile in this Region. Set ModelId to a model that takes images. Where docs/reference/stack.md lists it, global.amazon.nova-2-lite-v1:0 works, but it may process your documents in any Region.
  RegionHasDefaultParser:
    RuleCondition: !Equals [!Ref Parser, "auto"]
    Assertions:
      - Assert: {Fn::Contains: [[us-east-1, us-east-2, us-west-2, ca-central-1, eu-central-1, eu-south-2, eu-west-1, eu-west-2, ap-northeast-1, ap-south-1, ap-southeast-2, us-gov-west-1], !Ref AWS::Region]}
        AssertDescription: Bedrock Data Automation is missing in this Region, or may process documents in any Region. Set Parser=model, or another Parser that docs/reference/stack.md lists for this Region. With Parser=textract, AWS may keep your documents, unless your organization has an AI services opt-out policy.
  RegionHasBda:
    RuleCondition: !Equals [!Ref Parser, "bda"]
    Assertions:
      - Assert: {Fn::Contains: [[us-east-1, us-east-2, us-west-2, ca-central-1, eu-central-1, eu-south-2, eu-west-1, eu-west-2, ap-northeast-1, ap-south-1, ap-southeast-1, ap-southeast-2, us-gov-west-1], !Ref AWS::Region]}
        AssertDescription: This Region has no Bedrock Data Automation. Set Parser=model, or deploy in a Region that has it.
  RegionHasTextract:
    RuleCondition: !Equals [!Ref Parser, "textract"]
    Assertions:
      - Assert: {Fn::Contains: [[us-east-1, us-east-2, us-west-1, us-west-2, ca-central-1, eu-central-1, eu-central-2, eu-south-2, eu-west-1, eu-west-2, eu-west-3, ap-northeast-1, ap-northeast-2, ap-south-1, ap-southeast-1, ap-southeast-2, us-gov-east-1, us-gov-west-1], !Ref AWS::Region]}
        AssertDescription: This Region has no Textract. Set Parser=model, or deploy in a Region that has it.
  RegionHasNativeBda:
    RuleCondition: {Fn::Contains: [[bda, default+bda, bda+model], !Ref NativeSources]}
    Assertions:
      - Assert: {Fn::Contains: [[us-east-1, us-east-2, us-west-2, ca-central-1, eu-central-1, eu-south-2, eu-west-1, eu-west-2, ap-northeast-1, ap-south-1, ap-southeast-1, ap-southeast-2, us-gov-west-1], !Ref AWS::Region]}
        AssertDescription: This Region has no Bedrock Data Automation. Use model in place of bda in NativeSources.
  SecondRegionHasTitan:
    RuleCondition: !And [{Fn::Contains: [[s3vectors, opensearch, managed], !Ref SecondVectorStore]}, {Fn::Contains: [[titan2-1024, titan2-512, titan2-256], !Ref SecondEmbeddingModel]}]
    Assertions:
      - Assert: {Fn::Contains: [[us-east-1, us-east-2, us-west-2, ca-central-1, sa-east-1, eu-central-1, eu-central-2, eu-north-1, eu-south-1, eu-south-2, eu-west-1, eu-west-2, eu-west-3, ap-northeast-1, ap-northeast-2, ap-northeast-3, ap-south-1, ap-south-2, ap-southeast-2, us-gov-east-1, us-gov-west-1], !Ref AWS::Region]}
        AssertDescription: Knowledge bases in this Region cannot use Titan Text Embeddings V2. Set SecondEmbeddingModel to a model that the table of Regions in the docs lists for it.
  SecondRegionHasCohereEnglish:
    RuleCondition: !And [{Fn::Contains: [[s3vectors, opensearch, managed], !Ref SecondVectorStore]}, !Equals [!Ref SecondEmbeddingModel, "cohere-english"]]
    Assertions:
      - Assert: {Fn::Contains: [[us-east-1, us-west-2, ca-central-1, sa-east-1, eu-central-1, eu-west-1, eu-west-2, eu-west-3, ap-northeast-1, ap-south-1, ap-southeast-1, ap-southeast-2], !Ref AWS::Region]}
        AssertDescription: Knowledge bases in this Region cannot use Cohere Embed English. Set SecondEmbeddingModel to a model that the table of Regions in the docs lists for it.
  SecondRegionHasCohereMultilingual:
    RuleCondition: !And [{Fn::Contains: [[s3vectors, opensearch, managed], !Ref SecondVectorStore]}, !Equals [!Ref SecondEmbeddingModel, "cohere-multilingual"]]
    Assertions:
      - Assert: {Fn::Contains: [[us-east-1, us-west-2, ca-central-1, sa-east-1, eu-central-1, eu-west-1, eu-west-2, eu-west-3, ap-northeast-1, ap-south-1, ap-southeast-1, ap-southeast-2], !Ref AWS::Region]}
        AssertDescription: Knowledge bases in this Region cannot use Cohere Embed Multilingual. Set SecondEmbeddingModel to a model that the table of Regions in the docs lists for it.
  SecondRegionHasNovaEmbeddings:
    RuleCondition: !And [{Fn::Contains: [[s3vectors, opensearch, managed], !Ref SecondVectorStore]}, !Equals [!Ref SecondEmbeddingModel, "nova-multimodal"]]
    Assertions:
      - Assert: !Equals [!Ref AWS::Region, "us-east-1"]
        AssertDescription: Knowledge bases in this Region cannot use Nova Multimodal Embeddings. Set SecondEmbeddingModel to a model that the table of Regions in the docs lists for it.
  SecondRegionHasOpenSearchIndex:
    RuleCondition: !Equals [!Ref SecondVectorStore, "opensearch"]
    Assertions:
      - Assert: {Fn::Contains: [[us-east-1, us-east-2, us-west-2, eu-central-1, eu-north-1, eu-south-2, eu-west-1, ap-northeast-1, ap-south-1, ap-southeast-1, ap-southeast-2], !Ref AWS::Region]}
        AssertDescription: CloudFormation cannot create an OpenSearch index in this Region. Set SecondVectorStore=s3vectors.
  SecondRegionHasManagedKnowledgeBases:
    RuleCondition: !Equals [!Ref SecondVectorStore, "managed"]
    Assertions:
      - Assert: {Fn::Contains: [[us-east-1, us-west-2, eu-central-1, eu-west-1, eu-west-2, ap-northeast-1, ap-southeast-2], !Ref AWS::Region]}
        AssertDescription: This Region has no managed knowledge bases that take direct calls. Set SecondVectorStore=s3vectors.
  SecondManagedIsDirect:
    RuleCondition: !Equals [!Ref SecondVectorStore, "managed"]
    Assertions:
      - Assert: !Equals [!Ref SecondIndexRoute, "direct"]
        AssertDescription: A managed knowledge base cannot call the chunker. Set SecondIndexRoute=direct.
  SecondManagedHasItsModel:
    RuleCondition: !Equals [!Ref SecondVectorStore, "managed"]
    Assertions:
      - Assert: {Fn::Contains: [[titan2-1024, cohere-english, cohere-multilingual], !Ref SecondEmbeddingModel]}
        AssertDescription: SecondVectorStore=managed needs a text model with 1,024 dimensions. Set SecondEmbeddingModel=titan2-1024.
  SecondNamesItsKey:
    RuleCondition: !And [{Fn::Contains: [[s3vectors, opensearch, managed], !Ref SecondVectorStore]}, !Equals [!Ref SecondKmsKeyArn, ""]]
    Assertions:
      - Assert: !Equals [!Ref KmsKeyArn, ""]
        AssertDescription: The stack has a key, and the second index does not inherit it. Set SecondKmsKeyArn to a key or none.

Mappings:
  DefaultModel:
    us-east-1: {Id: "us.amazon.nova-2-lite-v1:0"}
    us-east-2: {Id: "us.amazon.nova-2-lite-v1:0"}
    us-west-1: {Id: "us.amazon.nova-2-lite-v1:0"}
    us-west-2: {Id: "us.amazon.nova-2-lite-v1:0"}
    ca-central-1: {Id: "us.amazon.nova-2-lite-v1:0"}
    sa-east-1: {Id: "none"}
    eu-central-1: {Id: "eu.amazon.nova-2-lite-v1:0"}
    eu-central-2: {Id: "none"}
    eu-north-1: {Id: "eu.amazon.nova-2-lite-v1:0"}
    eu-south-1: {Id: "eu.amazon.nova-2-lite-v1:0"}
    eu-south-2: {Id: "eu.amazon.nova-2-lite-v1:0"}
    eu-west-1: {Id: "eu.amazon.nova-2-lite-v1:0"}
    eu-west-2: {Id: "none"}
    eu-west-3: {Id: "eu.amazon.nova-2-lite-v1:0"}
    ap-northeast-1: {Id: "jp.amazon.nova-2-lite-v1:0"}
    ap-northeast-2: {Id: "none"}
    ap-northeast-3: {Id: "none"}
    ap-south-1: {Id: "none"}
    ap-south-2: {Id: "none"}
    ap-southeast-1: {Id: "none"}
    ap-southeast-2: {Id: "none"}
    us-gov-east-1: {Id: "none"}
    us-gov-west-1: {Id: "none"}
  EmbeddingModels:
    titan2-1024: {Id: "amazon.titan-embed-text-v2:0", Dimensions: 1024}
    titan2-512: {Id: "amazon.titan-embed-text-v2:0", Dimensions: 512}
    titan2-256: {Id: "amazon.titan-embed-text-v2:0", Dimensions: 256}
    cohere-english: {Id: "cohere.embed-english-v3", Dimensions: 1024}
    cohere-multilingual: {Id: "cohere.embed-multilingual-v3", Dimensions: 1024}
    nova-multimodal: {Id: "amazon.nova-2-multimodal-embeddings-v1:0", Dimensions: 1024}
# End of the generated part

Conditions:
  OwnsInbox: !Equals [!Ref ExistingInbox, ""]
  UsesExistingInbox: !Not [!Condition OwnsInbox]
  OwnsKnowledgeBase: !Equals [!Ref ExistingKnowledgeBase, ""]
  HasKey: !Not [!Equals [!Ref KmsKeyArn, ""]]
  HasKeyOrInbox: !Or [!Condition HasKey, !Condition UsesExistingInbox]
  UsesDefaultModel: !Equals [!Ref ModelId, auto]
  HasBdaQuotas: !Not [!Equals [!Ref BdaQuotas, ""]]
  HasNative: !Not [!Equals [!Ref NativeSources, none]]
  UsesS3Vectors: !Equals [!Ref VectorStore, s3vectors]
  MakesS3Vectors: !And [!Condition OwnsKnowledgeBase, !Equals [!Ref VectorStore, s3vectors]]
  MakesOpenSearch: !And [!Condition OwnsKnowledgeBase, !Equals [!Ref VectorStore, opensearch]]
  IsManaged: !Equals [!Ref VectorStore, managed]
  IsDirect: !Equals [!Ref IndexRoute, direct]
  RunsJobs: !Or [!Not [!Condition IsDirect], !Condition HasNative]
  UsesDefaultEmbedding: !Equals [!Ref EmbeddingModel, titan2-1024]
  UsesCohere: !Or [!Equals [!Ref EmbeddingModel, cohere-english], !Equals [!Ref EmbeddingModel, cohere-multilingual]]
  UsesNovaEmbeddings: !Equals [!Ref EmbeddingModel, nova-multimodal]
  HasSecond: !Not [!Equals [!Ref SecondVectorStore, none]]
  SecondUsesS3Vectors: !Equals [!Ref SecondVectorStore, s3vectors]
  HasSecondKey: !And [!Condition HasSecond, !Not [!Or [!Equals [!Ref SecondKmsKeyArn, ""], !Equals [!Ref SecondKmsKeyArn, none]]]]
  OwnsAnyKnowledgeBase: !Or [!Condition OwnsKnowledgeBase, !Condition HasSecond]
  HasEndpoint: !Not [!Equals [!Ref EndpointIssuer, ""]]
  UsesBda: !Or [!Equals [!Ref Parser, auto], !Equals [!Ref Parser, bda]]

Globals:
  Function:
    Runtime: python3.13
    Architectures: [!Ref Architecture]
    Handler: app.handler
    Layers: [!Ref CoreLayer]
    MemorySize: 512  # each function's memory comes from docs/explanation/figures.md
    Timeout: 60
    Tracing: Active
    LoggingConfig: {LogGroup: !Ref Logs}
    Environment:
      Variables:
        POWERTOOLS_SERVICE_NAME: docweir
        AWS_ENDPOINT_URL: !Ref AWS::NoValue  # absent when deployed; `sam local` can set only what is declared
        INBOX_BUCKET: &inbox !If [OwnsInbox, !Ref InboxBucket, !Select [0, !Split [":", !Ref ExistingInbox]]]
        INBOX_PREFIX: &prefix !Select [1, !Split [":", !Sub "${ExistingInbox}:"]]
        KMS_KEY_ARN: !Ref KmsKeyArn
        EMBEDDING_MODEL: !Ref EmbeddingModel
        VECTOR_STORE: !Ref VectorStore
        INDEX_ROUTE: !Ref IndexRoute
        SECOND_EMBEDDING_MODEL: !Ref SecondEmbeddingModel
        SECOND_VECTOR_STORE: !Ref SecondVectorStore
        SECOND_INDEX_ROUTE: !Ref SecondIndexRoute
        WORK_BUCKET: !Ref WorkBucket
        LEDGER_TABLE: !Ref Ledger
        SYNC_SECONDS: !Ref SyncSeconds
        STACK_NAME: !Ref AWS::StackName
        PARSER: !Ref Parser
        BDA_QUOTAS: !Ref BdaQuotas
        MODEL_ID: !Ref ModelId
        BDA_PROJECT: !If [UsesBda, !GetAtt Bda.Outputs.ProjectArn, !Ref AWS::NoValue]
        TEXTRACT_TOPIC: !Ref TextractTopic
        TEXTRACT_ROLE: !GetAtt TextractRole.Arn
        HELD_TOPIC: !Ref HeldTopic
        # Built from names, because the machines refer to the functions.
        DOCUMENT_MACHINE: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}-document
        SYNC_MACHINE: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}-sync
        BACKFILL_MACHINE: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}-backfill

Resources:
  # ---- Storage. Every bucket outlives the stack, as CloudFormation would stick on a full one. See `docweir teardown`.

  # Files older than its last change wait for a backfill.
  InboxInUse:
    Type: AWS::SSM::Parameter
    Condition: UsesExistingInbox
    Properties:
      Name: !Sub /docweir/${AWS::StackName}/inbox
      Type: String
      Value: !Ref ExistingInbox

  InboxBucket:
    Type: AWS::S3::Bucket
    DependsOn: IndexGuard
    Metadata:
      checkov:
        skip:
          - &noAccessLog {id: CKV_AWS_18, comment: "Access logs need a bucket of their own. CloudTrail's data events can record access."}
    Condition: OwnsInbox
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - !If [HasKey, {BucketKeyEnabled: true, ServerSideEncryptionByDefault: {SSEAlgorithm: "aws:kms", KMSMasterKeyID: !Ref KmsKeyArn}}, {ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}}]
      PublicAccessBlockConfiguration: {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      VersioningConfiguration: {Status: Enabled}
      NotificationConfiguration: {EventBridgeConfiguration: {EventBridgeEnabled: true}}
      LifecycleConfiguration: {Rules: [{Status: Enabled, AbortIncompleteMultipartUpload: {DaysAfterInitiation: 7}}]}

  InboxBucketPolicy:
    Type: AWS::S3::BucketPolicy
    Condition: OwnsInbox
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Bucket: !Ref InboxBucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt InboxBucket.Arn, !Sub "${InboxBucket.Arn}/*"]
            Condition: {Bool: {aws:SecureTransport: "false"}}

  # Blocks and published Markdown. Not versioned, so that a purge leaves nothing. The ledger points into it.
  WorkBucket:
    Type: AWS::S3::Bucket
    DependsOn: IndexGuard
    Metadata:
      checkov:
        skip:
          - *noAccessLog
          - &noVersions {id: CKV_AWS_21, comment: "A version would keep a deleted document's text."}
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - !If [HasKey, {BucketKeyEnabled: true, ServerSideEncryptionByDefault: {SSEAlgorithm: "aws:kms", KMSMasterKeyID: !Ref KmsKeyArn}}, {ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}}]
      PublicAccessBlockConfiguration: {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      LifecycleConfiguration:
        Rules:
          - {Status: Enabled, Prefix: trials/, ExpirationInDays: 1}
          - {Status: Enabled, Prefix: batch/, ExpirationInDays: 14}
          - {Status: Enabled, Prefix: quarantine/, AbortIncompleteMultipartUpload: {DaysAfterInitiation: 1}}  # a purge cannot see these

  WorkBucketPolicy:
    Type: AWS::S3::BucketPolicy
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Bucket: !Ref WorkBucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt WorkBucket.Arn, !Sub "${WorkBucket.Arn}/*"]
            Condition: {Bool: {aws:SecureTransport: "false"}}

  # Bedrock's exchange with the chunker. It holds whole documents, so it is emptied daily.
  IntermediateBucket:
    Type: AWS::S3::Bucket
    DependsOn: IndexGuard
    Metadata:
      checkov:
        skip:
          - *noAccessLog
          - *noVersions
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - !If [HasKey, {BucketKeyEnabled: true, ServerSideEncryptionByDefault: {SSEAlgorithm: "aws:kms", KMSMasterKeyID: !Ref KmsKeyArn}}, {ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}}]
      PublicAccessBlockConfiguration: {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      LifecycleConfiguration: {Rules: [{Status: Enabled, ExpirationInDays: 1}]}

  IntermediateBucketPolicy:
    Type: AWS::S3::BucketPolicy
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Bucket: !Ref IntermediateBucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt IntermediateBucket.Arn, !Sub "${IntermediateBucket.Arn}/*"]
            Condition: {Bool: {aws:SecureTransport: "false"}}

  # Supplemental storage cannot be added to a knowledge base later.
  SupplementalBucket:
    Type: AWS::S3::Bucket
    DependsOn: IndexGuard
    Metadata:
      checkov:
        skip:
          - *noAccessLog
          - *noVersions
    Condition: OwnsAnyKnowledgeBase
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - !If [HasKey, {BucketKeyEnabled: true, ServerSideEncryptionByDefault: {SSEAlgorithm: "aws:kms", KMSMasterKeyID: !Ref KmsKeyArn}}, {ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}}]
      PublicAccessBlockConfiguration: {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}

  SupplementalBucketPolicy:
    Type: AWS::S3::BucketPolicy
    Condition: OwnsAnyKnowledgeBase
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Bucket: !Ref SupplementalBucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt SupplementalBucket.Arn, !Sub "${SupplementalBucket.Arn}/*"]
            Condition: {Bool: {aws:SecureTransport: "false"}}

  Ledger:
    Type: AWS::DynamoDB::Table
    DependsOn: IndexGuard
    Metadata:
      checkov:
        skip:
          - {id: CKV_AWS_119, comment: "It takes KmsKeyArn, if that is given."}
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      SSESpecification: !If [HasKey, {SSEEnabled: true, SSEType: KMS, KMSMasterKeyId: !Ref KmsKeyArn}, !Ref AWS::NoValue]
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}
      AttributeDefinitions:
        - {AttributeName: id, AttributeType: S}
        - {AttributeName: lane, AttributeType: S}
        - {AttributeName: since, AttributeType: "N"}
        - {AttributeName: listed, AttributeType: S}
        - {AttributeName: key, AttributeType: S}
      KeySchema: [{AttributeName: id, KeyType: HASH}]
      GlobalSecondaryIndexes:
        - IndexName: lanes  # only documents with pending work appear in it
          KeySchema: [{AttributeName: lane, KeyType: HASH}, {AttributeName: since, KeyType: RANGE}]
          Projection: {ProjectionType: KEYS_ONLY}
        - IndexName: keys  # lists documents by prefix; the tick adds the records of earlier releases to it
          KeySchema: [{AttributeName: listed, KeyType: HASH}, {AttributeName: key, KeyType: RANGE}]
          Projection: {ProjectionType: KEYS_ONLY}

  # ---- Code

  # `sam build` fixes this path with its own Architecture, and the template there refuses a deploy with another one.
  BuiltFor:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: !Sub layers/${Architecture}/built-for.yaml
      Parameters: {Architecture: !Ref Architecture}

  CoreLayer:
    Type: AWS::Serverless::LayerVersion
    DependsOn: BuiltFor
    Metadata: {BuildMethod: makefile, BuildArchitecture: !Ref Architecture, ContextPath: !Sub "layers/${Architecture}"}
    Properties:
      ContentUri: layers/core
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [!Ref Architecture]
      RetentionPolicy: Delete

  FormatsLayer:
    Type: AWS::Serverless::LayerVersion
    DependsOn: BuiltFor
    Metadata: {BuildMethod: makefile, BuildArchitecture: !Ref Architecture, ContextPath: !Sub "layers/${Architecture}"}
    Properties:
      ContentUri: layers/formats
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [!Ref Architecture]
      RetentionPolicy: Delete

  # ---- The guard. It refuses a deploy that would leave search blank. The storage waits for it, so it refers to none.

  GuardFunction:
    Type: AWS::Serverless::Function
    IgnoreGlobals: [Environment]
    Properties:
      CodeUri: functions/guard
      Environment:
        Variables: {POWERTOOLS_SERVICE_NAME: docweir, STACK_NAME: !Ref AWS::StackName, AWS_ENDPOINT_URL: !Ref AWS::NoValue}
      Policies:
        - Statement:
            - {Effect: Allow, Action: [cloudformation:DescribeStacks, cloudformation:ListStackResources], Resource: !Ref AWS::StackId}
            - {Effect: Allow, Action: [dynamodb:DescribeTable, dynamodb:GetItem, dynamodb:Scan], Resource: !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${AWS::StackName}-Ledger-*"}
            # The ledger may still have an earlier KmsKeyArn.
            - {Effect: Allow, Action: kms:Decrypt, Resource: "*", Condition: {StringLike: {kms:ViaService: dynamodb.*}}}

  IndexGuard:
    Type: Custom::IndexGuard
    Properties:
      ServiceToken: !GetAtt GuardFunction.Arn
      ServiceTimeout: 300
      AllowBlankSearch: !Ref AllowBlankSearch
      # The parameters whose change replaces each index. Of someone else's knowledge base, the others only describe it.
      FirstIndex:
        ExistingKnowledgeBase: !Select [0, !Split [":", !Sub "${ExistingKnowledgeBase}:"]]
        IndexRoute: !Ref IndexRoute
        EmbeddingModel: !If [OwnsKnowledgeBase, !Ref EmbeddingModel, !Ref AWS::NoValue]
        VectorStore: !If [OwnsKnowledgeBase, !Ref VectorStore, !Ref AWS::NoValue]
        KmsKeyArn: !If [OwnsKnowledgeBase, !Ref KmsKeyArn, !Ref AWS::NoValue]
      SecondIndex:
        SecondIndexRoute: !Ref SecondIndexRoute
        SecondEmbeddingModel: !Ref SecondEmbeddingModel
        SecondVectorStore: !Ref SecondVectorStore
        SecondKmsKeyArn: &secondKey !If [HasSecondKey, !Ref SecondKmsKeyArn, ""]

  # ---- Permissions that functions share

  InboxListPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: s3:ListBucketVersions, Resource: &inboxArn !Sub ["arn:${AWS::Partition}:s3:::${Name}", Name: *inbox]}
          - &readAttachment !If [OwnsInbox, !Ref AWS::NoValue, {Effect: Allow, Action: ssm:GetParameter, Resource: !Sub "arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${InboxInUse}"}]

  InboxReadPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: s3:ListBucket, Resource: *inboxArn}
          - {Effect: Allow, Action: s3:GetObjectVersion, Resource: !Sub ["arn:${AWS::Partition}:s3:::${Name}/${Prefix}*", {Name: *inbox, Prefix: *prefix}]}

  StartRunPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: s3:ListBucket, Resource: !GetAtt WorkBucket.Arn}
          - {Effect: Allow, Action: [s3:GetObject, s3:PutObject], Resource: !Sub "${WorkBucket.Arn}/runs/*"}
          - {Effect: Allow, Action: states:StartExecution, Resource: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}-backfill"}
          - {Effect: Allow, Action: states:DescribeExecution, Resource: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${AWS::StackName}-backfill:*"}

  # The log and the key. Every role that touches data belongs here.
  CommonPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Roles:
        - !Ref IntakeFunctionRole
        - !Ref AdmitFunctionRole
        - !Ref ExtractFunctionRole
        - !Ref WaitFunctionRole
        - !Ref GateFunctionRole
        - !Ref StageFunctionRole
        - !Ref HoldFunctionRole
        - !Ref ResumeFunctionRole
        - !Ref PublishFunctionRole
        - !Ref SettleFunctionRole
        - !Ref ConfirmFunctionRole
        - !Ref ReindexFunctionRole
        - !Ref GuardFunctionRole
        - !Ref TickFunctionRole
        - !Ref SearchFunctionRole
        - !If [HasEndpoint, !Ref EndpointFunctionRole, !Ref AWS::NoValue]
        - !Ref CheckFunctionRole
        - !Ref ReconcileFunctionRole
        - !Ref ChunkerFunctionRole
        - !Ref EnrichFunctionRole
        - !Ref BackfillFunctionRole
        - !Ref ReasonsFunctionRole
        - !Ref BatchRole
        - !Ref TextractRole
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          # SAM lets every function write to any log group in the account.
          - {Effect: Deny, Action: [logs:CreateLogGroup, logs:CreateLogStream, logs:PutLogEvents], NotResource: !GetAtt Logs.Arn}
          - !If  # writing to an encrypted log group
            - HasKey
            - Effect: Allow
              Action: [kms:Encrypt, kms:ReEncryptFrom, kms:ReEncryptTo, kms:Decrypt, kms:GenerateDataKey, kms:GenerateDataKeyWithoutPlaintext, kms:DescribeKey]
              Resource: !Ref KmsKeyArn
              Condition: {StringEquals: {kms:ViaService: !Sub "logs.${AWS::Region}.amazonaws.com"}}
            - !Ref AWS::NoValue
          # What a role may read in S3 can be under the bucket owner's key, or an earlier KmsKeyArn.
          - !If [HasKeyOrInbox, {Effect: Allow, Action: kms:Decrypt, Resource: "*", Condition: {StringLike: {kms:ViaService: s3.*}}}, !Ref AWS::NoValue]
          - !If [HasKey, {Effect: Allow, Action: [kms:Decrypt, kms:GenerateDataKey, kms:DescribeKey], Resource: !Ref KmsKeyArn}, !Ref AWS::NoValue]
          # Every role has it, so that none loses the ledger for a moment when a later deploy makes it KmsKeyArn too.
          - &useSecondKey !If [HasSecondKey, {Effect: Allow, Action: [kms:Decrypt, kms:GenerateDataKey, kms:DescribeKey], Resource: !Ref SecondKmsKeyArn}, !Ref AWS::NoValue]

  # ---- Intake

  InboxRule:
    Type: AWS::Events::Rule
    Properties:
      EventPattern:
        source: [aws.s3]
        detail-type: [Object Created, Object Deleted]
        detail:
          bucket: {name: [*inbox]}
          object: !If [UsesExistingInbox, {key: [prefix: *prefix]}, !Ref AWS::NoValue]
      Targets:
        - {Id: intake, Arn: !GetAtt IntakeQueue.Arn, DeadLetterConfig: {Arn: !GetAtt DeadLetterQueue.Arn}}

  IntakeQueue:
    Type: AWS::SQS::Queue
    DependsOn: IndexGuard
    Properties:
      SqsManagedSseEnabled: !If [HasKey, false, true]
      KmsMasterKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]
      VisibilityTimeout: 360  # six times the function's timeout
      RedrivePolicy: {deadLetterTargetArn: !GetAtt DeadLetterQueue.Arn, maxReceiveCount: 10}

  DeadLetterQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: !If [HasKey, false, true]
      KmsMasterKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]
      MessageRetentionPeriod: 1209600

  IntakeQueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref IntakeQueue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt IntakeQueue.Arn
            Condition: {ArnEquals: {aws:SourceArn: !GetAtt InboxRule.Arn}}

  DeadLetterQueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref DeadLetterQueue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt DeadLetterQueue.Arn
            Condition: {ArnEquals: {aws:SourceArn: !GetAtt InboxRule.Arn}}

  IntakeFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/intake
      Environment:
        Variables:
          INBOX_ATTACHMENT: &attachment !If [OwnsInbox, !Ref AWS::NoValue, !Ref InboxInUse]
      Policies:
        - !Ref StartRunPolicy
        - !Ref InboxListPolicy
        - Statement:
            - {Effect: Allow, Action: [dynamodb:GetItem, dynamodb:PutItem], Resource: !GetAtt Ledger.Arn}
            - {Effect: Allow, Action: states:StartExecution, Resource: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}-document"}
            - {Effect: Allow, Action: states:StartExecution, Resource: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}-sync"}
            - {Effect: Allow, Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes], Resource: !GetAtt IntakeQueue.Arn}

  # Not an `Events` entry, which would grant the function every queue in the account.
  IntakeMapping:
    Type: AWS::Lambda::EventSourceMapping
    DependsOn: Observability  # which comes last: a first deploy cannot roll back once the work bucket has files
    Properties:
      EventSourceArn: !GetAtt IntakeQueue.Arn
      FunctionName: !Ref IntakeFunction
      BatchSize: 10
      FunctionResponseTypes: [ReportBatchItemFailures]
      ScalingConfig: {MaximumConcurrency: 5}

  # ---- The document machine. Without s3:ListBucket, S3 reports a missing key as a denial.

  DocumentMachine:
    Type: AWS::Serverless::StateMachine
    Properties:
      Name: !Sub ${AWS::StackName}-document
      DefinitionUri: statemachine/document.asl.json
      Tracing: {Enabled: true}
      DefinitionSubstitutions:
        Admit: !GetAtt AdmitFunction.Arn
        Extract: !GetAtt ExtractFunction.Arn
        Wait: !GetAtt WaitFunction.Arn
        Enrich: !GetAtt EnrichFunction.Arn
        Gate: !GetAtt GateFunction.Arn
        Stage: !GetAtt StageFunction.Arn
        Hold: !GetAtt HoldFunction.Arn
      Role: !GetAtt DocumentMachineRole.Arn

  # SAM's own role for a machine would lack the conditions.
  DocumentMachineRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: &machineTrust
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: states.amazonaws.com}
            Action: sts:AssumeRole
            Condition:
              StringEquals: {aws:SourceAccount: !Ref AWS::AccountId}
              ArnLike: {aws:SourceArn: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:*"}
      ManagedPolicyArns: &tracing [!Sub "arn:${AWS::Partition}:iam::aws:policy/AWSXrayWriteOnlyAccess"]
      Policies:
        - PolicyName: steps
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource:
                  - !GetAtt AdmitFunction.Arn
                  - !GetAtt ExtractFunction.Arn
                  - !GetAtt WaitFunction.Arn
                  - !GetAtt EnrichFunction.Arn
                  - !GetAtt GateFunction.Arn
                  - !GetAtt StageFunction.Arn
                  - !GetAtt HoldFunction.Arn

  AdmitFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/admit
      Policies:
        - !Ref InboxReadPolicy
        - Statement:
            - {Effect: Allow, Action: [dynamodb:GetItem, dynamodb:PutItem], Resource: !GetAtt Ledger.Arn}

  ExtractFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/extract
      Layers: [!Ref FormatsLayer]
      MemorySize: 3008
      Timeout: 900
      EphemeralStorage: {Size: 2048}
      Policies:
        - !Ref InboxReadPolicy
        - !Ref BdaPolicy
        - !Ref ModelPolicy
        - Statement:
            - {Effect: Allow, Action: [dynamodb:GetItem, dynamodb:PutItem, dynamodb:UpdateItem], Resource: !GetAtt Ledger.Arn}
            - {Effect: Allow, Action: s3:ListBucket, Resource: !GetAtt WorkBucket.Arn}
            - {Effect: Allow, Action: s3:GetObject, Resource: [!Sub "${WorkBucket.Arn}/documents/*", !Sub "${WorkBucket.Arn}/runs/order/*"]}
            - {Effect: Allow, Action: s3:PutObject, Resource: !Sub "${WorkBucket.Arn}/runs/halt/*"}
            - {Effect: Allow, Action: [s3:GetObject, s3:PutObject, s3:DeleteObject], Resource: !Sub "${WorkBucket.Arn}/quarantine/*"}
            - Effect: Allow
              Action: [textract:StartDocumentAnalysis, textract:GetDocumentAnalysis, textract:StartExpenseAnalysis, textract:GetExpenseAnalysis]
              Resource: "*"  # it has no resources
            - {Effect: Allow, Action: iam:PassRole, Resource: !GetAtt TextractRole.Arn}
            # Textract writes its results in parts.
            - {Effect: Allow, Action: [s3:ListMultipartUploadParts, s3:AbortMultipartUpload], Resource: !Sub "${WorkBucket.Arn}/quarantine/*"}
            - {Effect: Allow, Action: s3:ListBucketMultipartUploads, Resource: !GetAtt WorkBucket.Arn}
            - {Effect: Allow, Action: bedrock:CreateDataAutomationProject, Resource: "*"}  # one for each set of blueprints

  WaitFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/wait
      Policies:
        - Statement:
            - {Effect: Allow, Action: [dynamodb:GetItem, dynamodb:PutItem], Resource: !GetAtt Ledger.Arn}
            - {Effect: Allow, Action: states:SendTaskSuccess, Resource: "*"}  # the token is the authority

  EnrichFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/enrich
      MemorySize: 3008
      Timeout: 900
      Policies:
        - !Ref ModelPolicy
        - Statement:
            - {Effect: Allow, Action: [dynamodb:GetItem, dynamodb:PutItem, dynamodb:UpdateItem], Resource: !GetAtt Ledger.Arn}
            - {Effect: Allow, Action: s3:ListBucket, Resource: !GetAtt WorkBucket.Arn}
            - {Effect: Allow, Action: s3:GetObject, Resource: [!Sub "${WorkBucket.Arn}/documents/*", !Sub "${WorkBucket.Arn}/runs/order/*"]}
            - {Effect: Allow, Action: [s3:GetObject, s3:PutObject, s3:DeleteObject], Resource: !Sub "${WorkBucket.Arn}/quarantine/*"}
            - {Effect: Allow, Action: s3:PutObject, Resource: !Sub "${WorkBucket.Arn}/runs/halt/*"}
            - {Effect: Allow, Action: states:SendTaskSuccess, Resource: "*"}

  GateFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/gate
      MemorySize: 3008
      Timeout: 900
      Policies:
        - Statement:
            - {Effect: Allow, Action: [dynamodb:GetItem, dynamodb:PutItem], Resource: !GetAtt Ledger.Arn}
            - {Effect: Allow, Action: s3:ListBucket, Resource: !GetAtt WorkBucket.Arn}
            - {Effect: Allow, Action: [s3:GetObject, s3:PutObject, s3:DeleteObject], Resource: !Sub "${WorkBucket.Arn}/documents/*"}
            - {Effect: Allow, Action: [s3:GetObject, s3:DeleteObject], Resource: !Sub "${WorkBucket.Arn}/quarantine/*"}

  StageFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/stage
      Policies:
        - Statement:
            - {Effect: Allow, Action: [dynamodb:GetItem, dynamodb:PutItem], Resource: !GetAtt Ledger.Arn}
            - {Effect: Allow, Action: states:StartExecution, Resource: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}-sync"}

  HoldFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/hold
      MemorySize: 3008
      Timeout: 900
      Policies:
        - !Ref NoticePolicy
        - Statement:
            - {Effect: Allow, Action: [dynamodb:GetItem, dynamodb:PutItem], Resource: !GetAtt Ledger.Arn}
            - {Effect: Allow, Action: s3:ListBucket, Resource: !GetAtt WorkBucket.Arn}
            - {Effect: Allow, Action: s3:GetObject, Resource: !Sub "${WorkBucket.Arn}/documents/*"}
            # To tell a file that keeps failing from an outage.
            - {Effect: Allow, Action: s3:GetObject, Resource: !Sub "${WorkBucket.Arn}/state/last-passed"}
            - {Effect: Allow, Action: dynamodb:Query, Resource: !Sub "${Ledger.Arn}/index/lanes"}
            - {Effect: Allow, Action: states:StartExecution, Resource: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}-sync"}

  # ---- Parsers. They read and write quarantine/ with their caller's permissions.

  # A nested stack, because CloudFormation may refuse a template with a type that the Region lacks, even if it is off.
  Bda:
    Type: AWS::CloudFormation::Stack
    Condition: UsesBda
    Properties:
      TemplateURL: templates/bda.yaml
      Parameters: {StackName: !Ref AWS::StackName}

  BdaPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: bedrock:InvokeDataAutomationAsync
            Resource:
              - &projects !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:data-automation-project/*
              - &blueprints !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:blueprint/*
              - !Sub arn:${AWS::Partition}:bedrock:*:${AWS::AccountId}:data-automation-profile/*  # in every Region that it may use
          - {Effect: Allow, Action: bedrock:GetDataAutomationProject, Resource: *projects}
          - {Effect: Allow, Action: bedrock:GetBlueprint, Resource: *blueprints}
          - {Effect: Allow, Action: bedrock:GetDataAutomationStatus, Resource: !Sub "arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:data-automation-invocation/*"}
          - {Effect: Allow, Action: [bedrock:ListBlueprints, bedrock:ListDataAutomationProjects], Resource: "*"}
          - !If [HasKey, {Effect: Allow, Action: kms:CreateGrant, Resource: !Ref KmsKeyArn, Condition: {StringLike: {kms:ViaService: bedrock.*}}}, !Ref AWS::NoValue]

  ModelPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: bedrock:InvokeModel
            # In any Region to which the profile sends it. Another ModelId need not name the model behind it.
            Resource: &models
              - !Sub ["arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:*inference-profile/*${Model}", Model: &model !If [UsesDefaultModel, "amazon.nova-2-lite-v1:0", ""]]
              - !Sub ["arn:${AWS::Partition}:bedrock:*::foundation-model/*${Model}", Model: *model]

  TextractTopic:
    Type: AWS::SNS::Topic
    Properties:
      TopicName: !Sub AmazonTextract-${AWS::StackName}  # Textract's guide demands the prefix
      KmsMasterKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  TextractRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: textract.amazonaws.com}
            Action: sts:AssumeRole
            Condition:
              StringEquals: {aws:SourceAccount: !Ref AWS::AccountId}
              ArnLike: {aws:SourceArn: !Sub "arn:${AWS::Partition}:textract:*:${AWS::AccountId}:*"}
      Policies:
        - PolicyName: announce
          PolicyDocument: {Version: "2012-10-17", Statement: [{Effect: Allow, Action: sns:Publish, Resource: !Ref TextractTopic}]}

  ResumeFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/resume
      Timeout: 300
      Events:
        Textract: {Type: SNS, Properties: {Topic: !Ref TextractTopic}}
        Bda:
          Type: EventBridgeRule
          Properties:
            Pattern:
              source: [aws.bedrock]
              detail-type:
                - Bedrock Data Automation Job Succeeded
                - Bedrock Data Automation Job Failed With Client Error
                - Bedrock Data Automation Job Failed With Service Error
              detail: {input_s3_object: {s3_bucket: [!Ref WorkBucket]}}
      Policies:
        - Statement:
            - {Effect: Allow, Action: [dynamodb:GetItem, dynamodb:PutItem], Resource: !GetAtt Ledger.Arn}
            - {Effect: Allow, Action: states:SendTaskSuccess, Resource: "*"}
            - {Effect: Allow, Action: s3:ListBucket, Resource: !GetAtt WorkBucket.Arn}
            - {Effect: Allow, Action: s3:DeleteObject, Resource: [!Sub "${WorkBucket.Arn}/documents/*", !Sub "${WorkBucket.Arn}/quarantine/*"]}

  # ---- Quarantine

  HeldTopic:
    Type: AWS::SNS::Topic
    Properties:
      KmsMasterKeyId: !If [HasKey, !Ref KmsKeyArn, alias/aws/sns]

  NoticePolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: sns:Publish, Resource: !Ref HeldTopic}
          - {Effect: Allow, Action: events:PutEvents, Resource: !Sub "arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:event-bus/default"}

  # Beside extract, enrich and gate, nothing else may read the blocks in quarantine/.
  OperatorPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: cloudformation:DescribeStacks, Resource: !Ref AWS::StackId}
          - {Effect: Allow, Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:PutItem, dynamodb:Scan], Resource: !GetAtt Ledger.Arn}
          - {Effect: Allow, Action: dynamodb:Query, Resource: [!Sub "${Ledger.Arn}/index/lanes", !Sub "${Ledger.Arn}/index/keys"]}
          - {Effect: Allow, Action: [s3:ListBucket, s3:ListBucketVersions, s3:GetBucketVersioning], Resource: *inboxArn}
          - {Effect: Allow, Action: s3:GetObjectVersion, Resource: !Sub ["arn:${AWS::Partition}:s3:::${Name}/${Prefix}*", {Name: *inbox, Prefix: *prefix}]}
          - {Effect: Allow, Action: s3:ListBucket, Resource: !GetAtt WorkBucket.Arn}
          - {Effect: Allow, Action: [s3:GetObject, s3:DeleteObject], Resource: !Sub "${WorkBucket.Arn}/documents/*"}  # reconcile purges
          - Effect: Allow
            Action: [s3:GetObject, s3:PutObject, s3:DeleteObject]
            Resource: [!Sub "${WorkBucket.Arn}/quarantine/*", !Sub "${WorkBucket.Arn}/trials/*", !Sub "${WorkBucket.Arn}/state/*"]
          - {Effect: Allow, Action: states:StartExecution, Resource: [!Ref DocumentMachine, !Ref SyncMachine]}
          - {Effect: Allow, Action: bedrock:Retrieve, Resource: &knowledgeBaseArn !Sub ["arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:knowledge-base/${Id}", Id: &knowledgeBase !If [OwnsKnowledgeBase, !Ref KnowledgeBase, !Select [0, !Split [":", !Ref ExistingKnowledgeBase]]]]}
          - !If [HasKey, {Effect: Allow, Action: [kms:Decrypt, kms:GenerateDataKey, kms:DescribeKey], Resource: !Ref KmsKeyArn}, !Ref AWS::NoValue]
          - *readAttachment
          - !If [HasKeyOrInbox, {Effect: Allow, Action: [kms:Decrypt, kms:GenerateDataKey], Resource: "*", Condition: {StringLike: {kms:ViaService: s3.*}}}, !Ref AWS::NoValue]
          - &keywordSearch !If [MakesS3Vectors, {Effect: Allow, Action: [s3vectors:QueryVectors, s3vectors:GetVectors], Resource: !GetAtt VectorIndex.IndexArn}, !Ref AWS::NoValue]
          - &rerank {Effect: Allow, Action: bedrock:Rerank, Resource: "*"}  # it has no resources
          - &reranker {Effect: Allow, Action: bedrock:InvokeModel, Resource: !Sub "arn:${AWS::Partition}:bedrock:${AWS::Region}::foundation-model/*.rerank-*"}
          # The second index
          - *useSecondKey
          - !If [HasSecond, {Effect: Allow, Action: bedrock:Retrieve, Resource: !GetAtt Second.Outputs.KnowledgeBaseArn}, !Ref AWS::NoValue]
          - !If [SecondUsesS3Vectors, {Effect: Allow, Action: [s3vectors:QueryVectors, s3vectors:GetVectors], Resource: !GetAtt Second.Outputs.VectorIndexArn}, !Ref AWS::NoValue]
          - !If [HasSecond, {Effect: Allow, Action: [s3:GetObject, s3:PutObject], Resource: !Sub "${WorkBucket.Arn}/standby/*"}, !Ref AWS::NoValue]
          # Backfills
          - {Effect: Allow, Action: [s3:GetObject, s3:PutObject], Resource: !Sub "${WorkBucket.Arn}/runs/*"}
          - {Effect: Allow, Action: states:StartExecution, Resource: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}-backfill"}
          - {Effect: Allow, Action: states:DescribeExecution, Resource: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${AWS::StackName}-backfill:*"}
          - {Effect: Allow, Action: s3:DeleteObject, Resource: !Sub "${WorkBucket.Arn}/runs/halt/*"}
          # The lifecycle drill's own files and records
          - {Effect: Allow, Action: [s3:PutObject, s3:DeleteObject, s3:DeleteObjectVersion], Resource: !Sub ["arn:${AWS::Partition}:s3:::${Name}/${Prefix}.docweir-drill/*", {Name: *inbox, Prefix: *prefix}]}
          - {Effect: Allow, Action: dynamodb:DeleteItem, Resource: !GetAtt Ledger.Arn}
          - {Effect: Allow, Action: bedrock:CreateBlueprint, Resource: "*"}
          - Effect: Allow
            Action: [bedrock:UpdateBlueprint, bedrock:CopyBlueprintStage, bedrock:CreateBlueprintVersion]
            Resource: !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:blueprint/*

  # Apart, because it is the one permission whose use cannot be undone.
  ErasePolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: s3:DeleteObjectVersion, Resource: !Sub ["arn:${AWS::Partition}:s3:::${Name}/${Prefix}*", {Name: *inbox, Prefix: *prefix}]}]

  # ---- The sync machine

  SyncMachine:
    Type: AWS::Serverless::StateMachine
    Properties:
      Name: !Sub ${AWS::StackName}-sync
      DefinitionUri: statemachine/sync.asl.json
      Tracing: {Enabled: true}
      DefinitionSubstitutions:
        Publish: !GetAtt PublishFunction.Arn
        Settle: !GetAtt SettleFunction.Arn
        Confirm: !GetAtt ConfirmFunction.Arn
        Reindex: !GetAtt ReindexFunction.Arn
      Role: !GetAtt SyncMachineRole.Arn

  SyncMachineRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *machineTrust
      ManagedPolicyArns: *tracing
      Policies:
        - PolicyName: steps
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource:
                  - !GetAtt PublishFunction.Arn
                  - !GetAtt SettleFunction.Arn
                  - !GetAtt ConfirmFunction.Arn
                  - !GetAtt ReindexFunction.Arn

  PublishFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/publish
      MemorySize: 3008
      Timeout: 900
      Environment:
        Variables:
          KNOWLEDGE_BASE_ID: *knowledgeBase
          DATA_SOURCE_ID: !GetAtt DataSource.DataSourceId
          NATIVE_DATA_SOURCES: !If [HasNative, !GetAtt Native.Outputs.DataSources, !Ref AWS::NoValue]
          <<: &secondIndex
            SECOND_KNOWLEDGE_BASE_ID: !If [HasSecond, !GetAtt Second.Outputs.KnowledgeBaseId, !Ref AWS::NoValue]
            SECOND_DATA_SOURCE_ID: !If [HasSecond, !GetAtt Second.Outputs.DataSourceId, !Ref AWS::NoValue]
            SECOND_NATIVE_DATA_SOURCES: !If [HasSecond, !GetAtt Second.Outputs.NativeDataSources, !Ref AWS::NoValue]
            SECOND_VECTOR_INDEX_ARN: !If [SecondUsesS3Vectors, !GetAtt Second.Outputs.VectorIndexArn, !Ref AWS::NoValue]
      Policies:
        - !Ref NoticePolicy
        - Statement:
            - {Effect: Allow, Action: [dynamodb:GetItem, dynamodb:PutItem], Resource: !GetAtt Ledger.Arn}
            - {Effect: Allow, Action: dynamodb:Query, Resource: !Sub "${Ledger.Arn}/index/lanes"}
            - {Effect: Allow, Action: s3:ListBucket, Resource: !GetAtt WorkBucket.Arn}
            - {Effect: Allow, Action: s3:GetObject, Resource: !Sub "${WorkBucket.Arn}/documents/*"}
            - &writePublished {Effect: Allow, Action: [s3:PutObject, s3:DeleteObject], Resource: [!Sub "${WorkBucket.Arn}/published/*", !Sub "${WorkBucket.Arn}/native/*"]}
            - {Effect: Allow, Action: s3:PutObject, Resource: !Sub "${WorkBucket.Arn}/state/last-passed"}
            - !If [HasSecond, {Effect: Allow, Action: s3:PutObject, Resource: &standby !Sub "${WorkBucket.Arn}/standby/*"}, !Ref AWS::NoValue]
            - &deleteOwnFigures !If [OwnsAnyKnowledgeBase, {Effect: Allow, Action: s3:DeleteObject, Resource: !Sub "${SupplementalBucket.Arn}/*"}, !Ref AWS::NoValue]
            - &deleteFigures !If [HasNative, {Effect: Allow, Action: s3:DeleteObject, Resource: !Split [",", !GetAtt Native.Outputs.Figures], Condition: {StringEquals: {aws:ResourceAccount: !Ref AWS::AccountId}}}, !Ref AWS::NoValue]
            - &startJobs !If [RunsJobs, {Effect: Allow, Action: [bedrock:ListIngestionJobs, bedrock:StartIngestionJob], Resource: *knowledgeBaseArn}, !Ref AWS::NoValue]
            - {Effect: Allow, Action: bedrock:Retrieve, Resource: *knowledgeBaseArn}
            - !If [IsDirect, {Effect: Allow, Action: [s3:GetObject, s3:PutObject], Resource: !Sub "${WorkBucket.Arn}/direct/*"}, !Ref AWS::NoValue]
            - &writeParts !If [IsDirect, {Effect: Allow, Action: s3:PutObject, Resource: !Sub "${WorkBucket.Arn}/documents/*/chunks-*"}, !Ref AWS::NoValue]
            - &seeSyncs {Effect: Allow, Action: states:DescribeExecution, Resource: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${AWS::StackName}-sync:*"}
            - &wakeSync {Effect: Allow, Action: states:StartExecution, Resource: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}-sync"}

  SettleFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/settle
      Timeout: 900
      Environment:
        Variables:
          KNOWLEDGE_BASE_ID: *knowledgeBase
          DATA_SOURCE_ID: !GetAtt DataSource.DataSourceId
          NATIVE_DATA_SOURCES: !If [HasNative, !GetAtt Native.Outputs.DataSources, !Ref AWS::NoValue]
          <<: *secondIndex
      Policies:
        - Statement:
            - {Effect: Allow, Action: [dynamodb:GetItem, dynamodb:PutItem], Resource: !GetAtt Ledger.Arn}
            - {Effect: Allow, Action: dynamodb:Query, Resource: !Sub "${Ledger.Arn}/index/lanes"}
            - &pollJobs !If [RunsJobs, {Effect: Allow, Action: bedrock:GetIngestionJob, Resource: *knowledgeBaseArn}, !Ref AWS::NoValue]
            # On the direct route this function sends the chunks. Bedrock checks StartIngestionJob for those calls too.
            - &sendChunks !If [IsDirect, {Effect: Allow, Action: [bedrock:IngestKnowledgeBaseDocuments, bedrock:DeleteKnowledgeBaseDocuments, bedrock:GetKnowledgeBaseDocuments, bedrock:StartIngestionJob], Resource: *knowledgeBaseArn}, !Ref AWS::NoValue]
            - !If [IsDirect, {Effect: Allow, Action: s3:ListBucket, Resource: !GetAtt WorkBucket.Arn}, !Ref AWS::NoValue]
            - &readPublished !If [IsDirect, {Effect: Allow, Action: s3:GetObject, Resource: !Sub "${WorkBucket.Arn}/published/*"}, !Ref AWS::NoValue]
            - &useParts !If [IsDirect, {Effect: Allow, Action: [s3:GetObject, s3:DeleteObject], Resource: !Sub "${WorkBucket.Arn}/documents/*/chunks-*"}, !Ref AWS::NoValue]
            - &useOutbox !If [IsDirect, {Effect: Allow, Action: [s3:GetObject, s3:PutObject, s3:DeleteObject], Resource: !Sub "${WorkBucket.Arn}/direct/*"}, !Ref AWS::NoValue]
            - {Effect: Allow, Action: states:StartExecution, Resource: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}-sync"}

  ConfirmFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/confirm
      MemorySize: 3008
      Timeout: 900
      Environment:
        Variables:
          INBOX_ATTACHMENT: *attachment
          KNOWLEDGE_BASE_ID: *knowledgeBase
          DATA_SOURCE_ID: !GetAtt DataSource.DataSourceId
          NATIVE_DATA_SOURCES: !If [HasNative, !GetAtt Native.Outputs.DataSources, !Ref AWS::NoValue]
          <<: *secondIndex
      Policies:
        - !Ref NoticePolicy
        - Statement:
            - *readAttachment
            - !If [OwnsInbox, !Ref AWS::NoValue, {Effect: Allow, Action: s3:GetBucketVersioning, Resource: *inboxArn}]  # for receipts
            - {Effect: Allow, Action: [dynamodb:GetItem, dynamodb:PutItem], Resource: !GetAtt Ledger.Arn}
            - {Effect: Allow, Action: dynamodb:Query, Resource: !Sub "${Ledger.Arn}/index/lanes"}
            - {Effect: Allow, Action: s3:ListBucket, Resource: !GetAtt WorkBucket.Arn}
            - {Effect: Allow, Action: [s3:GetObject, s3:DeleteObject], Resource: !Sub "${WorkBucket.Arn}/documents/*"}
            - {Effect: Allow, Action: s3:DeleteObject, Resource: !Sub "${WorkBucket.Arn}/quarantine/*"}
            - !If [HasSecond, {Effect: Allow, Action: s3:GetObject, Resource: *standby}, !Ref AWS::NoValue]
            - {Effect: Allow, Action: bedrock:Retrieve, Resource: *knowledgeBaseArn}
            - &readStatuses !If [RunsJobs, {Effect: Allow, Action: bedrock:GetKnowledgeBaseDocuments, Resource: *knowledgeBaseArn}, !Ref AWS::NoValue]
            - !If [IsDirect, {Effect: Allow, Action: s3:GetObject, Resource: !Sub "${WorkBucket.Arn}/direct/*"}, !Ref AWS::NoValue]
            # A receipt needs an index that filters before it searches, so the function reads the index's mode.
            - &readKnowledgeBase !If [UsesS3Vectors, {Effect: Allow, Action: bedrock:GetKnowledgeBase, Resource: *knowledgeBaseArn}, !Ref AWS::NoValue]
            - &readIndexMode !If
              - UsesS3Vectors
              - Effect: Allow
                Action: s3vectors:GetIndex
                Resource: !If [MakesS3Vectors, !GetAtt VectorIndex.IndexArn, !Sub "arn:${AWS::Partition}:s3vectors:${AWS::Region}:${AWS::AccountId}:bucket/*/index/*"]
              - !Ref AWS::NoValue
            - {Effect: Allow, Action: states:StartExecution, Resource: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}-sync"}

  ReindexFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/reindex
      MemorySize: 3008
      Timeout: 900
      Environment:
        Variables:
          KNOWLEDGE_BASE_ID: *knowledgeBase
          DATA_SOURCE_ID: !GetAtt DataSource.DataSourceId
          NATIVE_DATA_SOURCES: !If [HasNative, !GetAtt Native.Outputs.DataSources, !Ref AWS::NoValue]
          VECTOR_INDEX_ARN: !If [MakesS3Vectors, !GetAtt VectorIndex.IndexArn, !Ref AWS::NoValue]
          <<: *secondIndex

  # Either index can be the standby. The permissions for the second are in its own template.
  ReindexPolicy:
    Type: AWS::IAM::Policy
    Condition: HasSecond
    Properties:
      PolicyName: standby
      Roles: [!Ref ReindexFunctionRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:PutItem, dynamodb:Scan], Resource: !GetAtt Ledger.Arn}
          - {Effect: Allow, Action: dynamodb:Query, Resource: [!Sub "${Ledger.Arn}/index/lanes", !Sub "${Ledger.Arn}/index/keys"]}
          - {Effect: Allow, Action: s3:ListBucket, Resource: !GetAtt WorkBucket.Arn}
          - {Effect: Allow, Action: s3:GetObject, Resource: [!Sub "${WorkBucket.Arn}/documents/*", !Sub "${WorkBucket.Arn}/state/golden/*", !Sub "${WorkBucket.Arn}/state/checks/*"]}
          - {Effect: Allow, Action: [s3:GetObject, s3:PutObject, s3:DeleteObject], Resource: *standby}
          - {Effect: Allow, Action: bedrock:Retrieve, Resource: *knowledgeBaseArn}
          - *keywordSearch
          - *writePublished
          - {Effect: Allow, Action: s3:DeleteObject, Resource: !Sub "${SupplementalBucket.Arn}/*"}
          - *deleteFigures
          - *startJobs
          - *pollJobs
          - *readStatuses
          - *writeParts
          - *sendChunks
          - *readPublished
          - *useParts
          - *useOutbox
          - *readKnowledgeBase
          - *readIndexMode
          - *seeSyncs
          - *wakeSync

  TickFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/tick
      MemorySize: 3008
      Timeout: 280
      Environment:
        Variables:
          INBOX_ATTACHMENT: *attachment
          KNOWLEDGE_BASE_ID: *knowledgeBase
          DATA_SOURCE_ID: !GetAtt DataSource.DataSourceId
          NATIVE_DATA_SOURCES: !If [HasNative, !GetAtt Native.Outputs.DataSources, !Ref AWS::NoValue]
          <<: *secondIndex
      Events:
        Schedule: {Type: Schedule, Properties: {Schedule: rate(5 minutes)}}
      Policies:
        - !Ref StartRunPolicy
        - !Ref InboxListPolicy
        - Statement:
            - {Effect: Allow, Action: [dynamodb:GetItem, dynamodb:PutItem, dynamodb:Scan], Resource: !GetAtt Ledger.Arn}
            - {Effect: Allow, Action: dynamodb:Query, Resource: [!Sub "${Ledger.Arn}/index/lanes", !Sub "${Ledger.Arn}/index/keys"]}
            - {Effect: Allow, Action: s3:ListBucket, Resource: !GetAtt WorkBucket.Arn}
            - {Effect: Allow, Action: s3:GetObject, Resource: !Sub "${WorkBucket.Arn}/documents/*"}
            - &tickState {Effect: Allow, Action: [s3:GetObject, s3:PutObject], Resource: [!Sub "${WorkBucket.Arn}/state/data-source", !Sub "${WorkBucket.Arn}/state/parsers"]}
            - {Effect: Allow, Action: states:StartExecution, Resource: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}-document"}
            - {Effect: Allow, Action: states:StartExecution, Resource: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}-sync"}

  # ---- Backfill

  BackfillMachine:
    Type: AWS::Serverless::StateMachine
    Properties:
      Name: !Sub ${AWS::StackName}-backfill
      DefinitionUri: statemachine/backfill.asl.json
      Tracing: {Enabled: true}
      DefinitionSubstitutions: {Backfill: !GetAtt BackfillFunction.Arn}
      Role: !GetAtt BackfillMachineRole.Arn

  BackfillMachineRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *machineTrust
      ManagedPolicyArns: *tracing
      Policies:
        - PolicyName: steps
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: lambda:InvokeFunction, Resource: !GetAtt BackfillFunction.Arn}
              # A Distributed Map's children are executions of its own machine.
              - {Effect: Allow, Action: states:StartExecution, Resource: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}-backfill"}
              - Effect: Allow
                Action: [states:DescribeExecution, states:StopExecution]
                Resource:
                  - !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${AWS::StackName}-backfill:*  # as AWS's guide has it
                  - !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${AWS::StackName}-backfill/*  # as a child's ARN is

  BackfillFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/backfill
      MemorySize: 1769
      Timeout: 900
      Environment:
        Variables: {INBOX_ATTACHMENT: *attachment, BACKFILL_TOPIC: !Ref BackfillTopic, BATCH_ROLE: !GetAtt BatchRole.Arn}
      Events:
        Batch:
          Type: EventBridgeRule
          Properties:
            Pattern:
              source: [aws.bedrock]
              detail-type: [Batch Inference Job State Change]
              detail: {batchJobName: [{prefix: docweir-}], status: [Completed, PartiallyCompleted, Failed, Expired, Stopped]}
      Policies:
        - !Ref InboxListPolicy
        - !Ref InboxReadPolicy
        - Statement:
            - {Effect: Allow, Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:PutItem], Resource: !GetAtt Ledger.Arn}
            - {Effect: Allow, Action: dynamodb:Query, Resource: !Sub "${Ledger.Arn}/index/lanes"}
            - {Effect: Allow, Action: s3:ListBucket, Resource: !GetAtt WorkBucket.Arn}
            - {Effect: Allow, Action: [s3:GetObject, s3:PutObject, s3:DeleteObject], Resource: [!Sub "${WorkBucket.Arn}/runs/*", !Sub "${WorkBucket.Arn}/batch/*", !Sub "${WorkBucket.Arn}/quarantine/*-answer.json"]}
            - {Effect: Allow, Action: s3:GetObject, Resource: !Sub "${WorkBucket.Arn}/quarantine/*-question.json"}
            - {Effect: Allow, Action: states:StartExecution, Resource: [!Ref DocumentMachine, !Ref SyncMachine]}
            - {Effect: Allow, Action: states:SendTaskSuccess, Resource: "*"}
            - {Effect: Allow, Action: sns:Publish, Resource: !Ref BackfillTopic}
            - {Effect: Allow, Action: iam:PassRole, Resource: !GetAtt BatchRole.Arn}
            - {Effect: Allow, Action: [bedrock:CreateModelInvocationJob, bedrock:GetModelInvocationJob], Resource: !Sub "arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:model-invocation-job/*"}
            - {Effect: Allow, Action: bedrock:CreateModelInvocationJob, Resource: *models}

  BatchRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: bedrock.amazonaws.com}
            Action: sts:AssumeRole
            Condition:
              StringEquals: {aws:SourceAccount: !Ref AWS::AccountId}
              ArnLike: {aws:SourceArn: !Sub "arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:model-invocation-job/*"}
      ManagedPolicyArns: [!Ref ModelPolicy]
      Policies:
        - PolicyName: batch
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: s3:ListBucket, Resource: !GetAtt WorkBucket.Arn}
              - {Effect: Allow, Action: [s3:GetObject, s3:PutObject], Resource: !Sub "${WorkBucket.Arn}/batch/*"}

  BackfillTopic:
    Type: AWS::SNS::Topic
    Properties:
      KmsMasterKeyId: !If [HasKey, !Ref KmsKeyArn, alias/aws/sns]

  # ---- Search and the scheduled checks

  SearchFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/search
      MemorySize: 3008  # expand loads a whole document
      Timeout: 120
      Environment:
        Variables:
          KNOWLEDGE_BASE_ID: *knowledgeBase
          DATA_SOURCE_ID: !GetAtt DataSource.DataSourceId
          NATIVE_DATA_SOURCES: !If [HasNative, !GetAtt Native.Outputs.DataSources, !Ref AWS::NoValue]
          <<: *secondIndex
          VECTOR_INDEX_ARN: &vectorIndexArn !If [MakesS3Vectors, !GetAtt VectorIndex.IndexArn, !Ref AWS::NoValue]
      Policies:
        - !Ref ModelPolicy
        - Statement:
            - *rerank
            - *reranker
            - {Effect: Allow, Action: [dynamodb:GetItem, dynamodb:BatchGetItem], Resource: !GetAtt Ledger.Arn}
            - {Effect: Allow, Action: s3:ListBucket, Resource: !GetAtt WorkBucket.Arn}
            - {Effect: Allow, Action: s3:GetObject, Resource: !Sub "${WorkBucket.Arn}/documents/*"}
            - {Effect: Allow, Action: bedrock:Retrieve, Resource: *knowledgeBaseArn}
            - *keywordSearch
            - &signLinks {Effect: Allow, Action: s3:GetObjectVersion, Resource: !Sub ["arn:${AWS::Partition}:s3:::${Name}/${Prefix}*", {Name: *inbox, Prefix: *prefix}]}  # a presigned link has its signer's permissions

  EndpointLayer:
    Type: AWS::Serverless::LayerVersion
    Condition: HasEndpoint
    DependsOn: BuiltFor
    Metadata: {BuildMethod: makefile, BuildArchitecture: !Ref Architecture, ContextPath: !Sub "layers/${Architecture}"}
    Properties:
      ContentUri: layers/endpoint
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [!Ref Architecture]
      RetentionPolicy: Delete

  EndpointFunction:
    Type: AWS::Serverless::Function
    Condition: HasEndpoint
    Properties:
      CodeUri: functions/endpoint
      Layers: [!Ref EndpointLayer]
      MemorySize: 3008  # fetch and expand load a whole document
      Timeout: 29  # API Gateway waits 30 seconds
      Environment:
        Variables:
          KNOWLEDGE_BASE_ID: *knowledgeBase
          DATA_SOURCE_ID: !GetAtt DataSource.DataSourceId
          NATIVE_DATA_SOURCES: !If [HasNative, !GetAtt Native.Outputs.DataSources, !Ref AWS::NoValue]
          <<: *secondIndex
          VECTOR_INDEX_ARN: *vectorIndexArn
          ENDPOINT_ISSUER: !Ref EndpointIssuer
          ENDPOINT_AUDIENCE: !Ref EndpointAudience
          ENDPOINT_CLAIMS: !Ref EndpointClaims
      Policies:
        - Statement:
            - {Effect: Allow, Action: [dynamodb:GetItem, dynamodb:BatchGetItem], Resource: !GetAtt Ledger.Arn}
            - {Effect: Allow, Action: s3:ListBucket, Resource: !GetAtt WorkBucket.Arn}
            - {Effect: Allow, Action: s3:GetObject, Resource: !Sub "${WorkBucket.Arn}/documents/*"}
            - {Effect: Allow, Action: bedrock:Retrieve, Resource: *knowledgeBaseArn}
            - *keywordSearch
            - *signLinks
            - {Effect: Allow, Action: dynamodb:Query, Resource: !Sub "${Ledger.Arn}/index/keys"}
            - {Effect: Allow, Action: dynamodb:Scan, Resource: !GetAtt Ledger.Arn}  # until that index is complete

  Endpoint:
    Type: AWS::CloudFormation::Stack
    Condition: HasEndpoint
    Properties:
      TemplateURL: templates/endpoint.yaml
      Parameters:
        Name: !Ref AWS::StackName
        FunctionArn: !GetAtt EndpointFunction.Arn
        Issuer: !Ref EndpointIssuer
        Audience: !Ref EndpointAudience
        RequestsPerSecond: !Ref EndpointRequestsPerSecond

  CheckFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/check
      MemorySize: 3008
      Timeout: 900
      Environment:
        Variables:
          KNOWLEDGE_BASE_ID: *knowledgeBase
          DATA_SOURCE_ID: !GetAtt DataSource.DataSourceId
          NATIVE_DATA_SOURCES: !If [HasNative, !GetAtt Native.Outputs.DataSources, !Ref AWS::NoValue]
          <<: *secondIndex
          VECTOR_INDEX_ARN: *vectorIndexArn
      Events:
        Schedule: {Type: Schedule, Properties: {Schedule: !Ref CheckSchedule}}
      Policies:
        - !Ref NoticePolicy
        - Statement:
            - {Effect: Allow, Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:PutItem, dynamodb:Scan], Resource: !GetAtt Ledger.Arn}
            - {Effect: Allow, Action: dynamodb:Query, Resource: !Sub "${Ledger.Arn}/index/keys"}
            - {Effect: Allow, Action: s3:ListBucket, Resource: !GetAtt WorkBucket.Arn}
            - {Effect: Allow, Action: s3:GetObject, Resource: [!Sub "${WorkBucket.Arn}/documents/*", !Sub "${WorkBucket.Arn}/state/golden/*"]}
            - {Effect: Allow, Action: [s3:GetObject, s3:PutObject, s3:DeleteObject], Resource: !Sub "${WorkBucket.Arn}/state/checks/*"}
            - {Effect: Allow, Action: bedrock:Retrieve, Resource: *knowledgeBaseArn}
            - *keywordSearch
            - {Effect: Allow, Action: states:StartExecution, Resource: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}-sync"}

  ReconcileFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/reconcile
      MemorySize: 3008
      Timeout: 900
      Environment:
        Variables:
          INBOX_ATTACHMENT: *attachment
          KNOWLEDGE_BASE_ID: *knowledgeBase
          DATA_SOURCE_ID: !GetAtt DataSource.DataSourceId
          NATIVE_DATA_SOURCES: !If [HasNative, !GetAtt Native.Outputs.DataSources, !Ref AWS::NoValue]
          <<: *secondIndex
      Events:
        Schedule: {Type: Schedule, Properties: {Schedule: !Ref ReconcileSchedule}}
      Policies:
        - !Ref StartRunPolicy
        - !Ref InboxListPolicy
        - Statement:
            - {Effect: Allow, Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:PutItem, dynamodb:Scan], Resource: !GetAtt Ledger.Arn}
            - {Effect: Allow, Action: dynamodb:Query, Resource: !Sub "${Ledger.Arn}/index/lanes"}
            - {Effect: Allow, Action: s3:ListBucket, Resource: !GetAtt WorkBucket.Arn}
            - {Effect: Allow, Action: s3:DeleteObject, Resource: [!Sub "${WorkBucket.Arn}/documents/*", !Sub "${WorkBucket.Arn}/quarantine/*"]}
            - {Effect: Allow, Action: s3:GetObject, Resource: !Sub "${WorkBucket.Arn}/documents/*"}
            - {Effect: Allow, Action: [s3:GetObject, s3:PutObject], Resource: !Sub "${WorkBucket.Arn}/state/reconcile*"}
            - *tickState
            - {Effect: Allow, Action: bedrock:Retrieve, Resource: *knowledgeBaseArn}
            - {Effect: Allow, Action: states:StartExecution, Resource: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}-document"}
            - {Effect: Allow, Action: states:StartExecution, Resource: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}-sync"}

  # ---- The knowledge base. It refers to the chunker, so the chunker must not refer to it.

  ChunkerFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/chunker
      MemorySize: 2048
      Timeout: 900
      Environment:
        Variables: {PUBLISHED_URI: !Sub "s3://${WorkBucket}/published/"}
      Policies:
        - Statement:
            - {Effect: Allow, Action: [s3:GetObject, s3:PutObject], Resource: !Sub "${IntermediateBucket.Arn}/*"}

  ChunkerPermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref ChunkerFunction
      Action: lambda:InvokeFunction
      Principal: bedrock.amazonaws.com
      SourceAccount: !Ref AWS::AccountId
      SourceArn: *knowledgeBaseArn

  VectorBucket:
    Type: AWS::S3Vectors::VectorBucket
    DependsOn: IndexGuard
    Condition: MakesS3Vectors
    Properties:
      EncryptionConfiguration: !If [HasKey, {SseType: "aws:kms", KmsKeyArn: !Ref KmsKeyArn}, {SseType: AES256}]

  VectorIndex:
    Type: AWS::S3Vectors::Index
    Condition: MakesS3Vectors
    # The cfn-lint inside SAM CLI does not know TextSearchConfigurations yet.
    Metadata: {cfn-lint: {config: {ignore_checks: [E3002]}}}
    Properties:
      VectorBucketArn: !GetAtt VectorBucket.VectorBucketArn
      # Two models' vectors must never share an index, so another model gives another name. 0.2.0 set none.
      IndexName: !If [UsesDefaultEmbedding, !Ref AWS::NoValue, !Ref EmbeddingModel]
      DataType: float32
      Dimension: &dimensions !FindInMap [EmbeddingModels, !Ref EmbeddingModel, Dimensions]
      DistanceMetric: cosine
      # Filterable metadata stops at 2,048 bytes, and Bedrock stores each chunk's text as metadata.
      MetadataConfiguration:
        NonFilterableMetadataKeys: [AMAZON_BEDROCK_TEXT, AMAZON_BEDROCK_METADATA]  # a change would replace the index
        TextSearchConfigurations: [{MetadataKey: AMAZON_BEDROCK_TEXT, Language: en}]  # for keyword candidates

  OpenSearch:
    Type: AWS::CloudFormation::Stack
    Condition: MakesOpenSearch
    Properties:
      TemplateURL: templates/opensearch.yaml
      Parameters:
        RoleName: !Ref KnowledgeBaseRole
        IndexName: &openSearchIndex !If [UsesDefaultEmbedding, chunks, !Ref EmbeddingModel]
        Dimensions: *dimensions
        KmsKeyArn: !Ref KmsKeyArn
        # Short, lowercase and unique. A collection's key cannot change, so another key gives another collection.
        Name: !Sub
          - docweir-${Stack}-${Key}
          - Stack: !Select [0, !Split ["-", !Select [2, !Split [/, !Ref AWS::StackId]]]]
            Key: !Select [0, !Split ["-", !Select [1, !Split [/, !If [HasKey, !Ref KmsKeyArn, /aws]]]]]

  KnowledgeBaseRole:
    Type: AWS::IAM::Role
    Condition: OwnsKnowledgeBase
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: bedrock.amazonaws.com}
            Action: sts:AssumeRole
            Condition:
              StringEquals: {aws:SourceAccount: !Ref AWS::AccountId}
              ArnLike: {aws:SourceArn: !Sub "arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:knowledge-base/*"}
      Policies:
        - PolicyName: ingest
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: bedrock:InvokeModel
                Resource: &embeddingModelArn !Sub ["arn:${AWS::Partition}:bedrock:${AWS::Region}::foundation-model/${Id}", Id: !FindInMap [EmbeddingModels, !Ref EmbeddingModel, Id]]
              - !If [UsesNovaEmbeddings, {Effect: Allow, Action: [bedrock:InvokeModel, bedrock:GetAsyncInvoke], Resource: !Sub "arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:async-invoke/*"}, !Ref AWS::NoValue]
              # Cohere's models are Marketplace products, to which Bedrock subscribes the account at the first call.
              - !If [UsesCohere, {Effect: Allow, Action: [aws-marketplace:Subscribe, aws-marketplace:ViewSubscriptions], Resource: "*", Condition: {StringEquals: {aws:CalledViaLast: bedrock.amazonaws.com}}}, !Ref AWS::NoValue]
              - {Effect: Allow, Action: s3:ListBucket, Resource: !GetAtt SupplementalBucket.Arn}
              - {Effect: Allow, Action: [s3:GetObject, s3:PutObject, s3:DeleteObject], Resource: !Sub "${SupplementalBucket.Arn}/*"}
              - !If
                - MakesS3Vectors
                - Effect: Allow
                  Action: [s3vectors:GetIndex, s3vectors:PutVectors, s3vectors:GetVectors, s3vectors:DeleteVectors, s3vectors:QueryVectors]
                  Resource: !GetAtt VectorIndex.IndexArn
                - !Ref AWS::NoValue

  # What our data source needs of the role, ours or the user's.
  IngestPolicy:
    Type: AWS::IAM::Policy
    Properties:
      PolicyName: !Sub ${AWS::StackName}-published
      Roles: [!If [OwnsKnowledgeBase, !Ref KnowledgeBaseRole, !Select [1, !Split [":", !Sub "${ExistingKnowledgeBase}:"]]]]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: s3:ListBucket, Resource: [!GetAtt WorkBucket.Arn, !GetAtt IntermediateBucket.Arn]}
          - Effect: Allow
            Action: s3:GetObject
            Resource: !Sub ${WorkBucket.Arn}/published/*
            Condition: {StringEquals: {aws:ResourceAccount: !Ref AWS::AccountId}}
          - {Effect: Allow, Action: [s3:GetObject, s3:PutObject, s3:DeleteObject], Resource: !Sub "${IntermediateBucket.Arn}/*"}
          - Effect: Allow
            Action: lambda:InvokeFunction
            Resource: [!GetAtt ChunkerFunction.Arn, !Sub "${ChunkerFunction.Arn}:*"]  # Bedrock calls `:$LATEST`
          - !If [HasKey, {Effect: Allow, Action: [kms:Decrypt, kms:GenerateDataKey, kms:DescribeKey], Resource: !Ref KmsKeyArn}, !Ref AWS::NoValue]
          - !If  # what was published under an earlier key
            - HasKey
            - {Effect: Allow, Action: kms:Decrypt, Resource: "*", Condition: {StringLike: {kms:ViaService: s3.*, "kms:EncryptionContext:aws:s3:arn": !GetAtt WorkBucket.Arn}}}
            - !Ref AWS::NoValue

  # Each name spells out the settings that force a replacement, so that the new resource's name differs from the old.
  KnowledgeBase:
    Type: AWS::Bedrock::KnowledgeBase
    Condition: OwnsKnowledgeBase
    DependsOn: IngestPolicy
    Properties:
      Name: !Sub
        - ${AWS::StackName}-${VectorStore}-${EmbeddingModel}${Key}
        - Key: !If [HasKey, !Sub ["-${Id}", Id: !Select [1, !Split [/, !Sub "${KmsKeyArn}/"]]], ""]
      RoleArn: !GetAtt KnowledgeBaseRole.Arn
      KnowledgeBaseConfiguration: !If
        - IsManaged
        - Type: MANAGED
          ManagedKnowledgeBaseConfiguration:
            EmbeddingModelType: CUSTOM  # with the built-in model, Bedrock would cut our chunks again
            EmbeddingModelArn: *embeddingModelArn
            EmbeddingModelConfiguration: {BedrockEmbeddingModelConfiguration: {Dimensions: 1024, EmbeddingDataType: FLOAT32}}
            ServerSideEncryptionConfiguration: !If [HasKey, {KmsKeyArn: !Ref KmsKeyArn}, !Ref AWS::NoValue]
        - Type: VECTOR
          VectorKnowledgeBaseConfiguration:
            EmbeddingModelArn: *embeddingModelArn
            # Cohere's models have one size, and Bedrock refuses to be told it.
            EmbeddingModelConfiguration: !If [UsesCohere, !Ref AWS::NoValue, {BedrockEmbeddingModelConfiguration: {Dimensions: *dimensions, EmbeddingDataType: FLOAT32}}]
            SupplementalDataStorageConfiguration:
              SupplementalDataStorageLocations:
                - {SupplementalDataStorageLocationType: S3, S3Location: {URI: !Sub "s3://${SupplementalBucket}"}}
      StorageConfiguration: !If
        - MakesS3Vectors
        - Type: S3_VECTORS
          S3VectorsConfiguration: {IndexArn: !GetAtt VectorIndex.IndexArn}
        - !If
          - MakesOpenSearch
          - Type: OPENSEARCH_SERVERLESS
            OpensearchServerlessConfiguration:
              CollectionArn: !GetAtt OpenSearch.Outputs.CollectionArn
              VectorIndexName: *openSearchIndex
              FieldMapping: {VectorField: AMAZON_BEDROCK_VECTOR, TextField: AMAZON_BEDROCK_TEXT, MetadataField: AMAZON_BEDROCK_METADATA}
          - !Ref AWS::NoValue

  DataSource:
    Type: AWS::Bedrock::DataSource
    DependsOn: [ChunkerPermission, IngestPolicy]
    Properties:
      Name: !If [IsDirect, !Sub "${AWS::StackName}-direct", !If [OwnsKnowledgeBase, published-default-parser-none, !Sub "${AWS::StackName}-published"]]
      KnowledgeBaseId: *knowledgeBase
      # A managed knowledge base has one key for all of its data sources, and always deletes their chunks with them.
      ServerSideEncryptionConfiguration: !If [IsManaged, !Ref AWS::NoValue, !If [HasKey, {KmsKeyArn: !Ref KmsKeyArn}, !Ref AWS::NoValue]]
      DataDeletionPolicy: !If [IsManaged, !Ref AWS::NoValue, DELETE]  # its own vectors, which a shared knowledge base must not keep
      DataSourceConfiguration: !If
        - IsManaged
        - Type: MANAGED_KNOWLEDGE_BASE_CONNECTOR
          ManagedKnowledgeBaseConnectorConfiguration:
            ConnectorParameters: {type: CUSTOM, version: "1", aclEnabled: false}  # passed on as it is, so in the API's spelling
        - !If [IsDirect, {Type: CUSTOM}, {Type: S3, S3Configuration: {BucketArn: !GetAtt WorkBucket.Arn, InclusionPrefixes: [published/]}}]
      VectorIngestionConfiguration:
        ChunkingConfiguration: {ChunkingStrategy: NONE}
        CustomTransformationConfiguration: !If
          - IsDirect
          - !Ref AWS::NoValue
          - IntermediateStorage: {S3Location: {URI: !Sub "s3://${IntermediateBucket}/"}}
            Transformations:
              - StepToApply: POST_CHUNKING
                TransformationFunction: {TransformationLambdaConfiguration: {LambdaArn: !GetAtt ChunkerFunction.Arn}}

  Native:
    Type: AWS::CloudFormation::Stack
    Condition: HasNative
    DependsOn: DataSource  # and so on the grants that the chunker needs
    Properties:
      TemplateURL: templates/native.yaml
      Parameters:
        Sources: !Ref NativeSources
        Chunking: &nativeChunking !Join [",", !Split ["-", !Ref NativeChunking]]
        Prompt: !Ref NativePrompt
        ModelId: &nativeModel !If [UsesDefaultModel, !FindInMap [DefaultModel, !Ref AWS::Region, Id], !Ref ModelId]
        ModelName: *model
        VectorStore: !Ref VectorStore
        StackName: !Ref AWS::StackName
        KnowledgeBaseId: *knowledgeBase
        KnowledgeBaseRoleName: !If [OwnsKnowledgeBase, !Ref KnowledgeBaseRole, !Select [1, !Split [":", !Sub "${ExistingKnowledgeBase}:"]]]
        KmsKeyArn: !Ref KmsKeyArn
        WorkBucketArn: !GetAtt WorkBucket.Arn
        IntermediateBucket: !Ref IntermediateBucket
        ChunkerArn: !GetAtt ChunkerFunction.Arn
        AlarmTopic: !Ref AlarmTopic

  Second:
    Type: AWS::CloudFormation::Stack
    Condition: HasSecond
    Properties:
      TemplateURL: templates/second-index.yaml
      Parameters:
        StackName: !Ref AWS::StackName
        VectorStore: !Ref SecondVectorStore
        IndexRoute: !Ref SecondIndexRoute
        EmbeddingModel: !Ref SecondEmbeddingModel
        EmbeddingModelId: !FindInMap [EmbeddingModels, !Ref SecondEmbeddingModel, Id]
        Dimensions: !FindInMap [EmbeddingModels, !Ref SecondEmbeddingModel, Dimensions]
        KmsKeyArn: *secondKey
        StackKeyArn: !Ref KmsKeyArn
        WorkBucketArn: !GetAtt WorkBucket.Arn
        IntermediateBucket: !Ref IntermediateBucket
        SupplementalBucket: !Ref SupplementalBucket
        ChunkerArn: !GetAtt ChunkerFunction.Arn
        AlarmTopic: !Ref AlarmTopic
        NativeSources: !Ref NativeSources
        NativeChunking: *nativeChunking
        NativePrompt: !Ref NativePrompt
        ModelId: *nativeModel
        ModelName: *model
        PublishRole: !Ref PublishFunctionRole
        SettleRole: !Ref SettleFunctionRole
        ConfirmRole: !Ref ConfirmFunctionRole
        ReindexRole: !Ref ReindexFunctionRole
        ReconcileRole: !Ref ReconcileFunctionRole
        CheckRole: !Ref CheckFunctionRole
        SearchRole: !Ref SearchFunctionRole
        EndpointRole: !If [HasEndpoint, !Ref EndpointFunctionRole, ""]

  # ---- Logs and alarms

  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: 30
      KmsKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  AlarmTopic:
    Type: AWS::SNS::Topic
    Properties:
      KmsMasterKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  ReasonsFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/reasons
      Timeout: 300
      Policies:
        - Statement:
            - {Effect: Allow, Action: [dynamodb:GetItem, dynamodb:PutItem], Resource: !GetAtt Ledger.Arn}

  Observability:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: templates/observability.yaml
      Parameters:
        Stack: !Ref AWS::StackName
        AlarmTopic: !Ref AlarmTopic
        Logs: !Ref Logs
        KnowledgeBaseId: *knowledgeBase
        SecondKnowledgeBaseId: !If [HasSecond, !GetAtt Second.Outputs.KnowledgeBaseId, ""]
        IsOwnKnowledgeBase: !If [OwnsKnowledgeBase, "true", "false"]
        KnowledgeBaseLogs: !Ref KnowledgeBaseLogs
        KmsKeyArn: !Ref KmsKeyArn
        DailyDollars: !Ref DailyDollars
        DeadLetterQueue: !GetAtt DeadLetterQueue.QueueName
        DocumentMachine: !Ref DocumentMachine
        SyncMachine: !Ref SyncMachine
        BackfillMachine: !Ref BackfillMachine
        TickFunction: !Ref TickFunction
        CheckFunction: !Ref CheckFunction
        ReconcileFunction: !Ref ReconcileFunction
        ReasonsFunctionArn: !GetAtt ReasonsFunction.Arn

Outputs:
  InboxBucket:
    Description: Put documents here.
    Value: *inbox
  UploadCommand:
    Value: !Sub ["aws s3 cp examples/handbook s3://${Name}/${Prefix}handbook/ --recursive", {Name: *inbox, Prefix: *prefix}]
  KnowledgeBaseId:
    Description: Of the first index. With a second one, `docweir reindex status` shows which answers.
    Value: *knowledgeBase
  SearchFunction:
    Description: Applications invoke this to search, naming their user's tenant and audiences.
    Value: !GetAtt SearchFunction.Arn
  EndpointUrl:
    Condition: HasEndpoint
    Description: Add /mcp to this for an MCP client, or POST to /search.
    Value: !GetAtt Endpoint.Outputs.Url
  AlarmTopic:
    Description: Subscribe to this to hear of failures.
    Value: !Ref AlarmTopic
  HeldTopic:
    Description: Subscribe to this to hear of held files, with a filter on the message attribute "owner".
    Value: !Ref HeldTopic
  BackfillTopic:
    Description: Subscribe to this to hear when a backfill ends or pauses.
    Value: !Ref BackfillTopic
  Dashboard: {Value: !GetAtt Observability.Outputs.Dashboard}
  OperatorPolicy:
    Description: Attach this to whoever reviews held files, applies the policy or runs checks. It reads every tenant's documents.
    Value: !Ref OperatorPolicy
  ErasePolicy:
    Description: Attach this too for `docweir erase`, which destroys originals.
    Value: !Ref ErasePolicy
  BdaPolicy:
    Description: Attach this too for `docweir blueprint`.
    Value: !Ref BdaPolicy
  ModelPolicy:
    Description: Attach this too for `docweir search --answer`.
    Value: !Ref ModelPolicy
  # `docweir --stack` finds the stack's parts by these.
  DataSourceId: {Value: !GetAtt DataSource.DataSourceId}
  InboxPrefix: {Condition: UsesExistingInbox, Value: *prefix}
  InboxAttachment: {Condition: UsesExistingInbox, Value: !Ref InboxInUse}
  KmsKeyArn: {Condition: HasKey, Value: !Ref KmsKeyArn}
  EmbeddingModel: {Value: !Ref EmbeddingModel}
  VectorStore: {Value: !Ref VectorStore}
  IndexRoute: {Value: !Ref IndexRoute}
  VectorIndexArn: {Condition: MakesS3Vectors, Value: !GetAtt VectorIndex.IndexArn}
  NativeDataSources: {Condition: HasNative, Value: !GetAtt Native.Outputs.DataSources}
  SecondKnowledgeBaseId: {Condition: HasSecond, Value: !GetAtt Second.Outputs.KnowledgeBaseId}
  SecondDataSourceId: {Condition: HasSecond, Value: !GetAtt Second.Outputs.DataSourceId}
  SecondNativeDataSources: {Condition: HasSecond, Value: !GetAtt Second.Outputs.NativeDataSources}
  SecondVectorIndexArn: {Condition: SecondUsesS3Vectors, Value: !GetAtt Second.Outputs.VectorIndexArn}
  SecondEmbeddingModel: {Condition: HasSecond, Value: !Ref SecondEmbeddingModel}
  SecondVectorStore: {Condition: HasSecond, Value: !Ref SecondVectorStore}
  SecondIndexRoute: {Condition: HasSecond, Value: !Ref SecondIndexRoute}
  WorkBucket: {Value: !Ref WorkBucket}
  LedgerTable: {Value: !Ref Ledger}
  DocumentMachine: {Value: !Ref DocumentMachine}
  SyncMachine: {Value: !Ref SyncMachine}
  BackfillMachine: {Value: !Ref BackfillMachine}
  SyncSeconds: {Value: !Ref SyncSeconds}
  StackName: {Value: !Ref AWS::StackName}
  Parser: {Value: !Ref Parser}
  BdaQuotas: {Condition: HasBdaQuotas, Value: !Ref BdaQuotas}
  ModelId: {Value: !Ref ModelId}
  BdaProject: {Condition: UsesBda, Value: !GetAtt Bda.Outputs.ProjectArn}
  TextractTopic: {Value: !Ref TextractTopic}
  TextractRole: {Value: !GetAtt TextractRole.Arn}
