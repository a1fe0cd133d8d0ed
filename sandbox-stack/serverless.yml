# Where `python_exec` runs: a function with no rights, no network and no logs.
# A deploy of the bot deploys this first, and goes on without the tool if that fails.
service: lambda-slack-bot-sandbox
frameworkVersion: "4"
configValidationMode: error

package:
  artifact: ../dist/sandbox.zip

provider:
  name: aws
  runtime: python3.13
  stage: ${opt:stage, 'dev'}
  region: ${opt:region, env:AWS_REGION, 'us-east-1'}
  stackName: lambda-slack-bot-${sls:stage}-sandbox
  architecture: ${param:arch, 'arm64'}
  versionFunctions: false

functions:
  sandbox:
    name: ${self:provider.stackName}
    handler: src.sandbox.runner.handler
    memorySize: 2560 # the code may take 1,536, and the files are held beside it
    ephemeralStorageSize: 1024
    timeout: 90 # the code gets 60
    role: Role
    disableLogs: true
    vpc:
      securityGroupIds: [!Ref SecurityGroup]
      subnetIds: [!Ref FirstSubnet, !Ref SecondSubnet]

custom:
  # GitHub's role may change only the parts of a network that have this tag.
  tags: &tags
    - { Key: lambda-slack-bot, Value: sandbox }

resources:
  extensions:
    SandboxLambdaFunction:
      Properties:
        TenancyConfig: { TenantIsolationMode: PER_TENANT } # a tenant is a conversation

  Resources:
    # Outside a VPC, a function has the internet. This one has no gateway and no endpoint.
    Vpc:
      Type: AWS::EC2::VPC
      Properties:
        CidrBlock: 10.0.0.0/24
        EnableDnsSupport: false # its resolver would forward queries, and data with them
        EnableDnsHostnames: false
        Tags: *tags

    FirstSubnet:
      Type: AWS::EC2::Subnet
      Properties:
        VpcId: !Ref Vpc
        CidrBlock: 10.0.0.0/25
        AvailabilityZone: !Select [0, !GetAZs ""]
        Tags: *tags

    SecondSubnet:
      Type: AWS::EC2::Subnet
      Properties:
        VpcId: !Ref Vpc
        CidrBlock: 10.0.0.128/25
        AvailabilityZone: !Select [1, !GetAZs ""]
        Tags: *tags

    SecurityGroup:
      Type: AWS::EC2::SecurityGroup
      Properties:
        GroupDescription: Nothing in and nothing out
        VpcId: !Ref Vpc
        # A group that lists no rule gets one that allows everything.
        SecurityGroupEgress:
          - { IpProtocol: "-1", CidrIp: 127.0.0.1/32 }
        Tags: *tags

    # It may not write logs: the code could print into them.
    Role:
      Type: AWS::IAM::Role
      Properties:
        RoleName: ${self:provider.stackName}-${aws:region}-lambdaRole
        AssumeRolePolicyDocument:
          Version: "2012-10-17"
          Statement:
            - Effect: Allow
              Principal: { Service: lambda.amazonaws.com }
              Action: sts:AssumeRole
        Policies:
          - PolicyName: attach-to-the-vpc
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                # Lambda itself uses these, to connect the function.
                - Effect: Allow
                  Action:
                    - ec2:AssignPrivateIpAddresses
                    - ec2:CreateNetworkInterface
                    - ec2:DeleteNetworkInterface
                    - ec2:DescribeNetworkInterfaces
                    - ec2:DescribeSubnets
                    - ec2:UnassignPrivateIpAddresses
                  Resource: "*"
                # The code can read the role's credentials. Calls made with those carry this key.
                - Effect: Deny
                  Action: "*"
                  Resource: "*"
                  Condition:
                    ArnEquals:
                      lambda:SourceFunctionArn: !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}
