<SpaceSystem name="S" xmlns="http://www.omg.org/spec/XTCE/20180204">
  <CommandMetaData>
    <ArgumentTypeSet>
      <IntegerArgumentType name="byte"><IntegerDataEncoding sizeInBits="8"/></IntegerArgumentType>
      <IntegerArgumentType name="word"><IntegerDataEncoding sizeInBits="16"/></IntegerArgumentType>
      <FloatArgumentType name="tenths"><IntegerDataEncoding sizeInBits="16"><DefaultCalibrator>
        <PolynomialCalibrator><Term coefficient="10" exponent="1"/></PolynomialCalibrator>
      </DefaultCalibrator></IntegerDataEncoding></FloatArgumentType>
      <FloatArgumentType name="thirds"><IntegerDataEncoding sizeInBits="16"><DefaultCalibrator>
        <PolynomialCalibrator><Term coefficient="5" exponent="0"/><Term coefficient="3" exponent="1"/></PolynomialCalibrator>
      </DefaultCalibrator></IntegerDataEncoding></FloatArgumentType>
      <FloatArgumentType name="curved"><IntegerDataEncoding sizeInBits="16"><DefaultCalibrator>
        <SplineCalibrator><SplinePoint raw="0" calibrated="100"/><SplinePoint raw="10" calibrated="0"/></SplineCalibrator>
      </DefaultCalibrator></IntegerDataEncoding></FloatArgumentType>
      <StringArgumentType name="padded"><StringDataEncoding encoding="UTF-8">
        <SizeInBits><Fixed><FixedValue>32</FixedValue></Fixed></SizeInBits>
      </StringDataEncoding></StringArgumentType>
      <StringArgumentType name="ended"><StringDataEncoding encoding="ISO-8859-1">
        <Variable maxSizeInBits="800"><TerminationChar>3B</TerminationChar></Variable>
      </StringDataEncoding></StringArgumentType>
      <StringArgumentType name="tagged"><StringDataEncoding encoding="UTF-16LE">
        <Variable maxSizeInBits="800"><LeadingSize sizeInBitsOfSizeTag="8"/></Variable>
      </StringDataEncoding></StringArgumentType>
      <BinaryArgumentType name="block"><BinaryDataEncoding><SizeInBits>
        <DynamicValue><ArgumentInstanceRef argumentRef="n"/><LinearAdjustment slope="16"/></DynamicValue>
      </SizeInBits></BinaryDataEncoding></BinaryArgumentType>
      <AggregateArgumentType name="pair"><MemberList>
        <Member name="id" typeRef="byte"/><Member name="value" typeRef="word" initialValue="7"/>
      </MemberList></AggregateArgumentType>
      <ArrayArgumentType name="pairs" arrayTypeRef="pair"><DimensionList><Dimension>
        <StartingIndex><FixedValue>0</FixedValue></StartingIndex>
        <EndingIndex><DynamicValue><ArgumentInstanceRef argumentRef="n"/><LinearAdjustment intercept="-1"/></DynamicValue></EndingIndex>
      </Dimension></DimensionList></ArrayArgumentType>
      <BinaryArgumentType name="swapped"><BinaryDataEncoding>
        <SizeInBits><FixedValue>16</FixedValue></SizeInBits><ToBinaryTransformAlgorithm name="swap"/>
      </BinaryDataEncoding></BinaryArgumentType>
      <IntegerArgumentType name="mirrored"><IntegerDataEncoding bitOrder="leastSignificantBitFirst"/></IntegerArgumentType>
    </ArgumentTypeSet>
    <MetaCommandSet>
      <MetaCommand name="BASE" abstract="true">
        <ArgumentList><Argument name="op" argumentTypeRef="byte"/></ArgumentList>
        <CommandContainer name="BASE"><EntryList><ArgumentRefEntry argumentRef="op"/></EntryList></CommandContainer>
      </MetaCommand>
      <MetaCommand name="CALIBRATED">
        <BaseMetaCommand metaCommandRef="BASE"><ArgumentAssignmentList>
          <ArgumentAssignment argumentName="op" argumentValue="1"/>
        </ArgumentAssignmentList></BaseMetaCommand>
        <ArgumentList>
          <Argument name="a" argumentTypeRef="tenths"/>
          <Argument name="b" argumentTypeRef="thirds"/>
          <Argument name="c" argumentTypeRef="curved"/>
        </ArgumentList>
        <CommandContainer name="CALIBRATED">
          <EntryList><ArgumentRefEntry argumentRef="a"/><ArgumentRefEntry argumentRef="b"/><ArgumentRefEntry argumentRef="c"/></EntryList>
          <BaseContainer containerRef="BASE"/>
        </CommandContainer>
      </MetaCommand>
      <MetaCommand name="TWICE">
        <BaseMetaCommand metaCommandRef="BASE"><ArgumentAssignmentList>
          <ArgumentAssignment argumentName="op" argumentValue="2"/>
        </ArgumentAssignmentList></BaseMetaCommand>
        <ArgumentList>
          <Argument name="a" argumentTypeRef="byte"/>
        </ArgumentList>
        <CommandContainer name="TWICE">
          <EntryList><ArgumentRefEntry argumentRef="a"/><ArgumentRefEntry argumentRef="a"/></EntryList>
          <BaseContainer containerRef="BASE"/>
        </CommandContainer>
      </MetaCommand>
      <MetaCommand name="TEXTS">
        <BaseMetaCommand metaCommandRef="BASE"><ArgumentAssignmentList>
          <ArgumentAssignment argumentName="op" argumentValue="3"/>
        </ArgumentAssignmentList></BaseMetaCommand>
        <ArgumentList>
          <Argument name="a" argumentTypeRef="padded" initialValue=" a "/>
          <Argument name="b" argumentTypeRef="ended"/>
          <Argument name="c" argumentTypeRef="tagged"/>
        </ArgumentList>
        <CommandContainer name="TEXTS">
          <EntryList><ArgumentRefEntry argumentRef="a"/><ArgumentRefEntry argumentRef="b"/><ArgumentRefEntry argumentRef="c"/></EntryList>
          <BaseContainer containerRef="BASE"/>
        </CommandContainer>
      </MetaCommand>
      <MetaCommand name="SIZED">
        <BaseMetaCommand metaCommandRef="BASE"><ArgumentAssignmentList>
          <ArgumentAssignment argumentName="op" argumentValue="4"/>
        </ArgumentAssignmentList></BaseMetaCommand>
        <ArgumentList>
          <Argument name="n" argumentTypeRef="byte"/>
          <Argument name="d" argumentTypeRef="block"/>
        </ArgumentList>
        <CommandContainer name="SIZED">
          <EntryList><ArgumentRefEntry argumentRef="n"/><ArgumentRefEntry argumentRef="d"/><FixedValueEntry binaryValue="EE" sizeInBits="8"/></EntryList>
          <BaseContainer containerRef="BASE"/>
        </CommandContainer>
      </MetaCommand>
      <MetaCommand name="TABLE">
        <BaseMetaCommand metaCommandRef="BASE"><ArgumentAssignmentList>
          <ArgumentAssignment argumentName="op" argumentValue="5"/>
        </ArgumentAssignmentList></BaseMetaCommand>
        <ArgumentList>
          <Argument name="n" argumentTypeRef="byte"/>
          <Argument name="rows" argumentTypeRef="pairs"/>
        </ArgumentList>
        <CommandContainer name="TABLE">
          <EntryList><ArgumentRefEntry argumentRef="n"/><ArgumentRefEntry argumentRef="rows"/><FixedValueEntry binaryValue="EE" sizeInBits="8"/></EntryList>
          <BaseContainer containerRef="BASE"/>
        </CommandContainer>
      </MetaCommand>
      <MetaCommand name="GRANDCHILD">
        <BaseMetaCommand metaCommandRef="TWICE"><ArgumentAssignmentList>
          <ArgumentAssignment argumentName="a" argumentValue="9"/>
        </ArgumentAssignmentList></BaseMetaCommand>
        <ArgumentList>
          <Argument name="b" argumentTypeRef="byte"/>
        </ArgumentList>
        <CommandContainer name="GRANDCHILD">
          <EntryList><ArgumentRefEntry argumentRef="b"/></EntryList>
          <BaseContainer containerRef="BASE"/>
        </CommandContainer>
      </MetaCommand>
      <MetaCommand name="WHOLE">
        <BaseMetaCommand metaCommandRef="BASE"><ArgumentAssignmentList>
          <ArgumentAssignment argumentName="op" argumentValue="6"/>
        </ArgumentAssignmentList></BaseMetaCommand>
        <ArgumentList>
          <Argument name="p" argumentTypeRef="pair" initialValue="{id: 1, value: 2}"/>
        </ArgumentList>
        <CommandContainer name="WHOLE">
          <EntryList><ArgumentRefEntry argumentRef="p"/></EntryList>
          <BaseContainer containerRef="BASE"/>
        </CommandContainer>
      </MetaCommand>
      <MetaCommand name="ENCODED">
        <BaseMetaCommand metaCommandRef="BASE"><ArgumentAssignmentList>
          <ArgumentAssignment argumentName="op" argumentValue="7"/>
        </ArgumentAssignmentList></BaseMetaCommand>
        <ArgumentList>
          <Argument name="a" argumentTypeRef="swapped"/>
        </ArgumentList>
        <CommandContainer name="ENCODED">
          <EntryList><ArgumentRefEntry argumentRef="a"/></EntryList>
          <BaseContainer containerRef="BASE"/>
        </CommandContainer>
      </MetaCommand>
      <MetaCommand name="MIRRORED">
        <BaseMetaCommand metaCommandRef="BASE"><ArgumentAssignmentList>
          <ArgumentAssignment argumentName="op" argumentValue="8"/>
        </ArgumentAssignmentList></BaseMetaCommand>
        <ArgumentList>
          <Argument name="a" argumentTypeRef="mirrored"/>
        </ArgumentList>
        <CommandContainer name="MIRRORED">
          <EntryList><ArgumentRefEntry argumentRef="a"/></EntryList>
          <BaseContainer containerRef="BASE"/>
        </CommandContainer>
      </MetaCommand>
      <MetaCommand name="CHECKED">
        <BaseMetaCommand metaCommandRef="BASE"><ArgumentAssignmentList>
          <ArgumentAssignment argumentName="op" argumentValue="9"/>
        </ArgumentAssignmentList></BaseMetaCommand>
        <ArgumentList>
          <Argument name="a" argumentTypeRef="byte"/>
        </ArgumentList>
        <CommandContainer name="CHECKED">
          <EntryList><ArgumentRefEntry argumentRef="a"/></EntryList>
          <BinaryEncoding><ErrorDetectCorrect><CRC width="16"/></ErrorDetectCorrect></BinaryEncoding>
          <BaseContainer containerRef="BASE"/>
        </CommandContainer>
      </MetaCommand>
      <MetaCommand name="COVERED">
        <BaseMetaCommand metaCommandRef="BASE"><ArgumentAssignmentList>
          <ArgumentAssignment argumentName="op" argumentValue="10"/>
        </ArgumentAssignmentList></BaseMetaCommand>
        <ArgumentList>
          <Argument name="a" argumentTypeRef="byte"/>
        </ArgumentList>
        <CommandContainer name="COVERED">
          <EntryList><ArgumentRefEntry argumentRef="a"/><FixedValueEntry binaryValue="01" sizeInBits="8">
            <LocationInContainerInBits><FixedValue>-8</FixedValue></LocationInContainerInBits>
          </FixedValueEntry></EntryList>
          <BaseContainer containerRef="BASE"/>
        </CommandContainer>
      </MetaCommand>
    </MetaCommandSet>
  </CommandMetaData>
</SpaceSystem>
