package dev.belay.system;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import org.junit.jupiter.api.Test;

/** Dependencies point one way. */
class ArchitectureTest {
    private static final DescribedPredicate<JavaClass> SHIM = describe(
            "come from dataplane-native",
            type -> type.getBaseComponentType()
                    .getSource()
                    .filter(source -> source.getUri().toString().contains("dataplane-native"))
                    .isPresent());

    private static final JavaClasses BELAY = new ClassFileImporter()
            .withImportOption(location -> !location.contains("/test-classes/") && !location.contains("-tests.jar"))
            .importPackages("dev.belay");

    @Test
    void modulesUseOnlyThoseBelowThem() {
        layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .ensureAllClassesAreContainedInArchitecture()
                .layer("shim")
                .definedBy(SHIM)
                .layer("data plane")
                .definedBy(resideInAPackage("dev.belay.dataplane..").and(not(SHIM)))
                .layer("service")
                .definedBy("dev.belay.service..")
                .layer("client")
                .definedBy("dev.belay.client..")
                .layer("cli")
                .definedBy("dev.belay.cli..")
                .whereLayer("shim")
                .mayNotAccessAnyLayer()
                .whereLayer("data plane")
                .mayOnlyAccessLayers("shim")
                .whereLayer("service")
                .mayOnlyAccessLayers("data plane", "shim")
                .whereLayer("client")
                .mayNotAccessAnyLayer()
                .whereLayer("cli")
                .mayOnlyAccessLayers("client")
                .check(BELAY);
    }

    @Test
    void packagesFormNoCycle() {
        slices().matching("dev.belay.(**)").should().beFreeOfCycles().check(BELAY);
    }

    @Test
    void onlyTheServiceUsesSpring() {
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.belay.service..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.springframework..", "jakarta..")
                .check(BELAY);
    }

    @Test
    void theJavaBindingNeedsOnlyTheJdk() {
        classes()
                .that()
                .resideInAPackage("dev.belay.client..")
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage("dev.belay.client..", "java..", "org.jspecify..")
                .check(BELAY);
    }

    @Test
    void nothingUsesUnsafe() {
        noClasses()
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("sun..", "jdk.internal..")
                .check(BELAY);
    }
}
