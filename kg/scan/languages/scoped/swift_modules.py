"""Swift, where a file sees its own module and those that it imports."""

from kg.model import names
from kg.model.names import Ref
from kg.scan.languages.scoped.platform import Origin, Platform, words_in
from kg.scan.project import Project, folders_above

_STANDARD = words_in("""
    Accelerate Android AppIntents AppKit ARKit AudioToolbox AuthenticationServices AVFoundation AVKit
    BackgroundTasks Bionic CFNetwork Charts CloudKit Cocoa Combine CommonCrypto CompilerPluginSupport
    Contacts CoreAudio CoreBluetooth CoreData CoreFoundation CoreGraphics CoreImage CoreLocation CoreMedia
    CoreML CoreMotion CoreServices CoreTelephony CoreText CoreVideo CRT CryptoKit Darwin Dispatch EventKit
    Foundation FoundationEssentials FoundationNetworking FoundationXML Glibc HealthKit ImageIO Intents IOKit
    JavaScriptCore LocalAuthentication MapKit MediaPlayer MessageUI Metal MetalKit MobileCoreServices Musl
    Network NetworkExtension ObjectiveC Observation OSLog PackageDescription PackagePlugin PassKit PDFKit
    Photos PhotosUI QuartzCore RegexBuilder SafariServices SceneKit Security SpriteKit StoreKit Swift
    SwiftData SwiftUI Synchronization System SystemConfiguration Testing UIKit UniformTypeIdentifiers
    UserNotifications Vision WASILibc WatchKit WebKit WidgetKit WinSDK XCTest os simd ucrt zlib
""")


def _manifests(project: Project, path: str) -> list[str]:
    above = (f"{folder}/Package.swift".lstrip("/") for folder in folders_above(path))
    return list(filter(project.has_file, above))


def _target(project: Project, path: str) -> tuple[str, str]:
    """The manifest and the name of the target that holds a file. Xcode's files share ("", "")."""

    def compute() -> tuple[str, str]:
        for manifest in _manifests(project, path):
            inside = path.removeprefix(manifest.removesuffix("Package.swift"))
            folders = project.entry(manifest, "targets") or {}
            if holding := [folder for folder in folders if inside.startswith(folder)]:
                return manifest, folders[max(holding, key=len)]
        return "", ""

    return project.memo(("swift target", path), compute, ("", ""))


def _imported(project: Project, path: str) -> set[str]:
    modules = set(project.entry(path, "modules") or ())
    exporters = {other: _target(project, other)[1] for other in project.declaring("swift-exports")}
    while ready := [
        other for other, name in exporters.items() if name in (*modules, _target(project, path)[1])
    ]:
        for other in ready:
            del exporters[other]
            modules.update(project.entry(other, "exported"))
    return modules


class SwiftModules(Platform):
    name = "swift"

    def sees(self, project: Project, path: str, other: str, full_name: str) -> bool:
        theirs = _target(project, other)
        if theirs == _target(project, path):
            return True
        imported = project.memo(("swift imports", path), lambda: _imported(project, path), set[str]())
        return theirs[1] in imported

    def unit(self, project: Project, path: str) -> str:
        return ":".join(_target(project, path))

    def origin(self, project: Project, path: str, dotted: str, local: bool) -> Ref | Origin:
        module = dotted.partition(".")[0]
        if project.declaring(f"swift-target:{module}"):
            return Origin.LOCAL
        for manifest in _manifests(project, path):
            if package := project.entry(manifest, f"product:{module}"):
                return names.package("swift", package)
        return Origin.STANDARD if module in _STANDARD else Origin.UNKNOWN

    def unimported(self, project: Project, path: str, dotted: str, is_type: bool) -> str:
        """A capitalised call may be of a method that an extension gave to an outside base class."""
        return (
            ""
            if project.declaring(f"swift-method:{dotted}")
            else super().unimported(project, path, dotted, is_type)
        )
