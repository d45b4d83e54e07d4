<SpaceSystem name="S" xmlns="http://www.omg.org/spec/XTCE/20250214"><TelemetryMetaData>
<ParameterTypeSet>
<IntegerParameterType name="apid"><IntegerDataEncoding sizeInBits="11"/></IntegerParameterType>
<IntegerParameterType name="a"><IntegerDataEncoding sizeInBits="32"/><DefaultAlarm><AlarmConditions>
  <WarningAlarm><Comparison parameterRef="a" comparisonOperator="&gt;=" value="9"/></WarningAlarm>
</AlarmConditions></DefaultAlarm></IntegerParameterType>
<EnumeratedParameterType name="e"><IntegerDataEncoding/>
  <EnumerationList><Enumeration value="1" maxValue="3" label="ON"/></EnumerationList>
  <DefaultAlarm disabled="false"><AlarmConditions><CriticalAlarm><ComparisonList>
    <Comparison parameterRef="e" comparisonOperator="!=" value="ON"/><Comparison parameterRef="w" value="2"/>
  </ComparisonList></CriticalAlarm></AlarmConditions></DefaultAlarm></EnumeratedParameterType>
<StringParameterType name="s"><StringDataEncoding encoding="UTF-16LE">
  <Variable maxSizeInBits="64"><TerminationChar>0A00</TerminationChar></Variable></StringDataEncoding></StringParameterType>
<IntegerParameterType name="w"/>
</ParameterTypeSet>
<ParameterSet><Parameter name="apid" parameterTypeRef="apid"/><Parameter name="a" parameterTypeRef="a"/>
<Parameter name="e" parameterTypeRef="e"/><Parameter name="s" parameterTypeRef="s"/>
<Parameter name="w" parameterTypeRef="w"/></ParameterSet>
<ContainerSet><SequenceContainer name="B" abstract="true"><EntryList>
  <ParameterRefEntry parameterRef="apid"><LocationInContainerInBits><FixedValue>5</FixedValue></LocationInContainerInBits></ParameterRefEntry>
  <ParameterRefEntry parameterRef="a"/><ParameterRefEntry parameterRef="s"/><ParameterRefEntry parameterRef="e"/>
</EntryList></SequenceContainer>
<SequenceContainer name="P"><BaseContainer containerRef="B"><RestrictionCriteria>
  <Comparison parameterRef="apid" comparisonOperator="&lt;" value="2"/></RestrictionCriteria></BaseContainer></SequenceContainer>
</ContainerSet>
<AlgorithmSet><MathAlgorithm name="m"><MathOperation outputParameterRef="w">
  <ParameterInstanceRefOperand parameterRef="a"/><ValueOperand>-2</ValueOperand><Operator>^</Operator><Operator>ln</Operator>
</MathOperation></MathAlgorithm></AlgorithmSet>
</TelemetryMetaData></SpaceSystem>
