<?xml version="1.0" encoding="UTF-8"?>
<SpaceSystem name="Sat" xmlns="http://www.omg.org/spec/XTCE/20180204">
 <TelemetryMetaData>
  <ParameterTypeSet>
   <IntegerParameterType name="u5"><IntegerDataEncoding sizeInBits="5"/></IntegerParameterType>
   <IntegerParameterType name="u8"><IntegerDataEncoding/></IntegerParameterType>
   <IntegerParameterType name="u11"><IntegerDataEncoding sizeInBits="11"/></IntegerParameterType>
   <IntegerParameterType name="u32"><IntegerDataEncoding sizeInBits="32"/></IntegerParameterType>
  </ParameterTypeSet>
  <ParameterSet>
   <Parameter name="flags" parameterTypeRef="u5"/><Parameter name="apid" parameterTypeRef="u11"/>
   <Parameter name="rest" parameterTypeRef="u32"/><Parameter name="kind" parameterTypeRef="u8"/>
  </ParameterSet>
  <ContainerSet>
   <SequenceContainer name="Header" abstract="true"><EntryList>
    <ParameterRefEntry parameterRef="flags"/><ParameterRefEntry parameterRef="apid"/>
    <ParameterRefEntry parameterRef="rest"/><ParameterRefEntry parameterRef="kind"/>
   </EntryList></SequenceContainer>
  </ContainerSet>
 </TelemetryMetaData>
 <SpaceSystem name="Power">
  <TelemetryMetaData>
   <ParameterTypeSet>
    <FloatParameterType name="volts"><UnitSet><Unit>V</Unit></UnitSet>
     <IntegerDataEncoding sizeInBits="16" byteOrder="leastSignificantByteFirst"><DefaultCalibrator><PolynomialCalibrator>
      <Term exponent="1" coefficient="0.01"/><Term exponent="0" coefficient="1"/>
     </PolynomialCalibrator></DefaultCalibrator></IntegerDataEncoding>
     <DefaultAlarm minViolations="2"><StaticAlarmRanges>
      <WarningRange minInclusive="3" maxInclusive="5"/><CriticalRange maxInclusive="6"/>
     </StaticAlarmRanges></DefaultAlarm>
    </FloatParameterType>
    <EnumeratedParameterType name="mode"><IntegerDataEncoding encoding="signMagnitude"/><EnumerationList>
     <Enumeration value="-1" label="A|B"/><Enumeration value="1" label="ON"/><Enumeration value="2" maxValue="9" label="BUSY"/>
    </EnumerationList></EnumeratedParameterType>
    <IntegerParameterType name="ones"><IntegerDataEncoding encoding="onesComplement"/></IntegerParameterType>
    <IntegerParameterType name="count" baseType="/Sat/u8">
     <DefaultAlarm><StaticAlarmRanges><CriticalRange minExclusive="0" maxExclusive="9"/></StaticAlarmRanges></DefaultAlarm>
    </IntegerParameterType>
    <FloatParameterType name="heat"><IntegerDataEncoding><DefaultCalibrator><SplineCalibrator extrapolate="true">
     <SplinePoint raw="10" calibrated="0"/><SplinePoint raw="20" calibrated="5"/>
    </SplineCalibrator></DefaultCalibrator></IntegerDataEncoding></FloatParameterType>
    <AggregateParameterType name="cell"><MemberList>
     <Member name="heat" typeRef="heat"/><Member name="trim" typeRef="ones"/>
    </MemberList></AggregateParameterType>
    <ArrayParameterType name="cells" arrayTypeRef="cell"><DimensionList><Dimension>
     <StartingIndex><FixedValue>0</FixedValue></StartingIndex><EndingIndex><FixedValue>1</FixedValue></EndingIndex>
    </Dimension></DimensionList></ArrayParameterType>
    <StringParameterType name="text"><StringDataEncoding><SizeInBits><LeadingSize sizeInBitsOfSizeTag="8"/></SizeInBits></StringDataEncoding></StringParameterType>
   </ParameterTypeSet>
   <ParameterSet>
    <Parameter name="volts" parameterTypeRef="volts"/><Parameter name="mode" parameterTypeRef="mode"/>
    <Parameter name="cells" parameterTypeRef="cells"/><Parameter name="n" parameterTypeRef="count"/>
    <Parameter name="sample" parameterTypeRef="../u8"/><Parameter name="note" parameterTypeRef="text"/>
    <Parameter name="sum" parameterTypeRef="u8"/>
    <Parameter name="unplaced" parameterTypeRef="u8"/>
   </ParameterSet>
   <ContainerSet>
    <SequenceContainer name="Part"><EntryList>
     <ParameterRefEntry parameterRef="mode"><LocationInContainerInBits referenceLocation="containerStart"><FixedValue>8</FixedValue></LocationInContainerInBits></ParameterRefEntry>
    </EntryList></SequenceContainer>
    <SequenceContainer name="HK"><EntryList>
     <ParameterRefEntry parameterRef="volts"/><ContainerRefEntry containerRef="Part"/>
    </EntryList><BaseContainer containerRef="../Header"><RestrictionCriteria>
     <Comparison parameterRef="/Sat/apid" value="5"/>
    </RestrictionCriteria></BaseContainer></SequenceContainer>
    <SequenceContainer name="LONG"><EntryList>
     <ParameterRefEntry parameterRef="cells"/><ParameterRefEntry parameterRef="n"/>
     <ParameterRefEntry parameterRef="sample"><RepeatEntry><Count><DynamicValue><ParameterInstanceRef parameterRef="n"/></DynamicValue></Count></RepeatEntry></ParameterRefEntry>
     <ParameterRefEntry parameterRef="note"/>
     <ParameterRefEntry parameterRef="sum"><LocationInContainerInBits referenceLocation="containerEnd"><FixedValue>0</FixedValue></LocationInContainerInBits></ParameterRefEntry>
    </EntryList><BaseContainer containerRef="HK"><RestrictionCriteria><BooleanExpression><ORedConditions>
     <Condition><ParameterInstanceRef parameterRef="kind"/><ComparisonOperator>==</ComparisonOperator><Value>1</Value></Condition>
     <Condition><ParameterInstanceRef parameterRef="kind"/><ComparisonOperator>==</ComparisonOperator><Value>2</Value></Condition>
    </ORedConditions></BooleanExpression></RestrictionCriteria></BaseContainer></SequenceContainer>
   </ContainerSet>
  </TelemetryMetaData>
  <CommandMetaData>
   <ArgumentTypeSet>
    <IntegerArgumentType name="apid"><IntegerDataEncoding sizeInBits="11"/></IntegerArgumentType>
    <EnumeratedArgumentType name="code"><IntegerDataEncoding/><EnumerationList>
     <Enumeration value="7" label="SET"/><Enumeration value="9" label="FIRE"/>
    </EnumerationList></EnumeratedArgumentType>
    <IntegerArgumentType name="level"><IntegerDataEncoding sizeInBits="16"/>
     <ValidRangeSet><ValidRange minInclusive="1" maxExclusive="10"/></ValidRangeSet>
    </IntegerArgumentType>
   </ArgumentTypeSet>
   <MetaCommandSet>
    <MetaCommand name="Base" abstract="true">
     <ArgumentList><Argument name="apid" argumentTypeRef="apid"/><Argument name="code" argumentTypeRef="code"/></ArgumentList>
     <CommandContainer name="Base"><EntryList>
      <FixedValueEntry binaryValue="03" sizeInBits="5"/><ArgumentRefEntry argumentRef="apid"/>
      <FixedValueEntry binaryValue="C0000000" sizeInBits="32"/><ArgumentRefEntry argumentRef="code"/>
     </EntryList></CommandContainer>
    </MetaCommand>
    <MetaCommand name="SET">
     <BaseMetaCommand metaCommandRef="Base"><ArgumentAssignmentList>
      <ArgumentAssignment argumentName="apid" argumentValue="0x21"/><ArgumentAssignment argumentName="code" argumentValue="SET"/>
     </ArgumentAssignmentList></BaseMetaCommand>
     <ArgumentList><Argument name="level" argumentTypeRef="level" initialValue="3"/></ArgumentList>
     <CommandContainer name="SET"><EntryList><ArgumentRefEntry argumentRef="level"/></EntryList><BaseContainer containerRef="Base"/></CommandContainer>
     <TransmissionConstraintList><TransmissionConstraint><Comparison parameterRef="n" comparisonOperator="&lt;" value="4"/></TransmissionConstraint></TransmissionConstraintList>
     <VerifierSet>
      <CompleteVerifier><ParameterValueChange><ParameterRef parameterRef="n"/><Change value="1"/></ParameterValueChange><CheckWindow timeToStopChecking="PT1M2.5S"/></CompleteVerifier>
      <FailedVerifier><Comparison parameterRef="cells[1].trim" value="-3"/></FailedVerifier>
     </VerifierSet>
    </MetaCommand>
    <MetaCommand name="Risky" abstract="true"><BaseMetaCommand metaCommandRef="Base"/><DefaultSignificance consequenceLevel="critical"/></MetaCommand>
    <MetaCommand name="FIRE"><BaseMetaCommand metaCommandRef="Risky"><ArgumentAssignmentList>
     <ArgumentAssignment argumentName="apid" argumentValue="33"/><ArgumentAssignment argumentName="code" argumentValue="FIRE"/>
    </ArgumentAssignmentList></BaseMetaCommand></MetaCommand>
   </MetaCommandSet>
  </CommandMetaData>
 </SpaceSystem>
</SpaceSystem>
